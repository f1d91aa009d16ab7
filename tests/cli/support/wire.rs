//! The replies of the mock model server, in each API's own format.

use serde_json::{Value, json};

use super::model::{Act, Request};

/// A whole HTTP response.
#[derive(Clone)]
pub struct Response(pub String);

impl Response {
    /// `headers` are whole lines.
    pub fn new(status: u16, headers: &str, body: &str) -> Self {
        let streamed = body.starts_with("event:") || body.starts_with("data:");
        let kind = if streamed {
            "text/event-stream"
        } else {
            "application/json"
        };
        Self(format!(
            "HTTP/1.1 {status} Mock\r\n{headers}content-type: {kind}\r\n\
             content-length: {}\r\nconnection: close\r\n\r\n{body}",
            body.len()
        ))
    }
}

#[derive(Clone, Copy)]
enum End {
    Done,
    Length,
    Refusal,
}

/// `None` where the server hangs.
pub fn respond(request: &Request, act: &Act) -> Option<Response> {
    let (text, end) = match *act {
        Act::Say(text) => (text, End::Done),
        Act::CutOff(text) => (text, End::Length),
        Act::Refuse(text) => (text, End::Refusal),
        Act::Fail(status, code, message) => return Some(error(request, status, code, message)),
        Act::Raw(ref response) => return Some(response.clone()),
        Act::Hang => return None,
    };
    let body = match request.path() {
        "/v1/messages" => messages(&request.body, text, end),
        "/v1/chat/completions" => completions(&request.body, text, end),
        "/v1/responses" => responses(text, end),
        "/api/chat" => ollama(&request.body, text, end),
        _ => return Some(Response::new(404, "", "{}")),
    };
    Some(Response::new(200, "", &body))
}

fn error(request: &Request, status: u16, code: &str, message: &str) -> Response {
    let key = request
        .header("x-api-key")
        .or(request.header("authorization"));
    let message = message.replace("{key}", key.unwrap_or_default());
    let body = match request.path() {
        "/api/chat" => json!({"error": message}),
        _ => json!({"type": "error", "error": {"type": code, "code": code, "message": message}}),
    };
    Response::new(status, "retry-after: 0\r\n", &body.to_string())
}

pub fn events(events: &[Value]) -> String {
    let frame = |event: &Value| {
        format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        )
    };
    events.iter().map(frame).collect()
}

fn messages(request: &Value, text: &str, end: End) -> String {
    // Claude Code takes the verdict as the input of a tool.
    let as_tool = request["tools"][0]["name"] == "StructuredOutput" && text.starts_with('{');
    let stop = [
        if as_tool { "tool_use" } else { "end_turn" },
        "max_tokens",
        "refusal",
    ][end as usize];
    let mut message = json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": request["model"],
        "content": [{"type": "text", "text": text}], "stop_reason": stop,
        "usage": {"input_tokens": 1200, "cache_read_input_tokens": 34, "output_tokens": 56},
    });
    if request["stream"] != true {
        return message.to_string();
    }
    (message["content"], message["stop_reason"]) = (json!([]), Value::Null);
    let id = format!("toolu_{}", request["messages"].as_array().unwrap().len());
    let (block, delta) = match as_tool {
        true => (
            json!({"type": "tool_use", "id": id, "name": "StructuredOutput", "input": {}}),
            json!({"type": "input_json_delta", "partial_json": text}),
        ),
        false => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
        ),
    };
    events(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 56}}),
        json!({"type": "message_stop"}),
    ])
}

fn completions(request: &Value, text: &str, end: End) -> String {
    let streamed = request["stream"] == true;
    let (object, part) = match streamed {
        true => ("chat.completion.chunk", "delta"),
        false => ("chat.completion", "message"),
    };
    let finish = ["stop", "length", "content_filter"][end as usize];
    let reply = json!({
        "id": "chatcmpl-1", "object": object, "created": 1, "model": request["model"],
        "choices": [{"index": 0, part: {"role": "assistant", "content": text}, "finish_reason": finish}],
        "usage": {"prompt_tokens": tokens(request), "completion_tokens": 56, "total_tokens": 1290},
    });
    match streamed {
        true => format!("data: {reply}\n\ndata: [DONE]\n\n"),
        false => reply.to_string(),
    }
}

fn responses(text: &str, end: End) -> String {
    let item = json!({
        "type": "message", "id": "msg_1", "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    });
    let usage = json!({"input_tokens": 1234, "output_tokens": 56, "total_tokens": 1290});
    let incomplete = |reason| json!({"type": "response.incomplete", "response": {"id": "r", "incomplete_details": {"reason": reason}}});
    events(&[
        json!({"type": "response.created", "response": {"id": "r"}}),
        json!({"type": "response.output_item.done", "item": item}),
        match end {
            End::Done => {
                json!({"type": "response.completed", "response": {"id": "r", "usage": usage}})
            }
            End::Length => incomplete("max_output_tokens"),
            End::Refusal => incomplete("content_filter"),
        },
    ])
}

fn ollama(request: &Value, text: &str, end: End) -> String {
    let reason = ["stop", "length", "unload"][end as usize];
    json!({
        "message": {"role": "assistant", "content": text}, "done": true, "done_reason": reason,
        "prompt_eval_count": tokens(request), "eval_count": 56,
    })
    .to_string()
}

/// The same for every short prompt, and plausible for a long one.
fn tokens(request: &Value) -> usize {
    match request["messages"].to_string().len() {
        ..12_000 => 1234,
        bytes => bytes / 3,
    }
}
