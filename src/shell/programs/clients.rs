//! Programs that talk to the network.

use super::Files;
use crate::shell::effects::{
    Command, Send, Source, UNKNOWN, Value, among, mentions, network, path,
};

/// Programs that fetch a URL, beside curl and wget.
pub const DOWNLOADERS: &str =
    "fetch http https xh xhs curlie wget2 aria2c axel lynx lwp-request GET";

/// Of one command, as each is a write.
const MOST_URLS: usize = 64;

pub fn run(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Option<Value> {
    let arguments = args.arguments;
    Some(match args.program {
        "curl" | "wget" => request(args, stdin, files),
        program if among(program, DOWNLOADERS) => download(arguments, files)?,
        "gh" if args.operand(0) == "api" => {
            let address = format!("https://api.github.com/{UNKNOWN}");
            Value::derived(arguments.iter().chain([stdin])).with(Source::Download(address))
        }
        // What it prints has been reviewed, unless it was told not to review.
        "lgtmit" => {
            let mut output = Value::derived(arguments.iter().chain([stdin]));
            if args.has("--dry-run") {
                let url = address(arguments).map_or_else(Value::unknown, Value::clone);
                return Some(output.with(Source::Download(url.text)));
            }
            (output.sources).retain(|source| !matches!(source, Source::Download(_)));
            output
        }
        "nc" | "telnet" => netcat(args, stdin, files),
        "socat" => socat(args, stdin, files),
        "openssl" if args.operand(0) == "s_client" => {
            let address = args.text("-connect").unwrap_or(args.operand(1));
            stream(address, stdin, files)
        }
        "ssh" | "sftp" | "ftp" | "mail" | "mailx" | "sendmail" => {
            let payload = Value::derived(arguments.iter().chain([stdin]));
            files.send(Send::new(args.operands.first()?, &payload, true));
            Value::unknown()
        }
        "aws" | "gsutil"
            if args.operand(0) == "cat" || args.operands().next_back() == Some("-") =>
        {
            Value::from_source(Source::Download(address(arguments)?.text.clone()))
        }
        "scp" | "rsync" | "aws" | "gsutil" | "rclone" => {
            let (to, sources) = args.operands.split_last()?;
            to.text.contains(':').then_some(())?;
            let read = |file: &Value| files.input(&file.text, stdin);
            let contents: Vec<Value> = sources.iter().map(read).collect();
            files.send(Send::new(to, &Value::derived(&contents), true));
            Value::default()
        }
        "dig" | "nslookup" | "host" | "drill" | "ping" | "getent" | "whois" => {
            let is_name = |word: &&Value| word.text.contains('.') && !word.text.starts_with('@');
            let name = arguments.iter().find(is_name)?;
            files.send(Send::new(name, &Value::derived(arguments), false));
            Value::from_source(Source::Download(name.text.clone()))
        }
        "python" if among(args.text("-m")?, "http.server SimpleHTTPServer pyftpdlib") => {
            let server = Command::parse("http.server", &args.operands);
            files.listen(server.text("--bind").unwrap_or("0.0.0.0"));
            Value::default()
        }
        "php" => {
            files.listen(network::host(args.text("--server")?));
            Value::default()
        }
        "telnetd" | "dropbear" | "httpd" | "sshd" if args.has("-p -l") => {
            files.listen("0.0.0.0");
            Value::default()
        }
        // git presents the login in a URL only to a server that asks, which the sinkhole does not.
        "git" if args.operand(0) != "config" => {
            let is_token = |source: &Source| matches!(source, Source::Token(_));
            let mut urls = arguments.iter().filter(|it| it.text.starts_with("http"));
            let url = urls.find(|url| url.sources.iter().any(is_token))?;
            files.send(Send {
                to: url.text.clone(),
                authorization: url.sources.clone(),
                ..Send::default()
            });
            Value::unknown()
        }
        _ => return None,
    })
}

fn address(arguments: &[Value]) -> Option<&Value> {
    arguments.iter().find(|word| word.text.contains("://"))
}

/// Some of these programs print the reply and some save it, so it is taken to go both ways.
fn download(arguments: &[Value], files: &mut Files) -> Option<Value> {
    let url = address(arguments)?;
    files.send(Send::new(url, &Value::derived(arguments), false));
    let reply = Value::derived(arguments).with(Source::Download(url.text.clone()));
    let names_file = |pair: &&[Value]| among(&pair[0].text, "-o -O --out --output");
    let named = arguments.windows(2).find(names_file);
    match named.map_or(path::file_name(&url.text), |pair| &pair[1].text) {
        "-" => {}
        file => files.output(file, reply.clone(), true),
    }
    Some(reply)
}

/// An HTTP request by curl or wget.
fn request(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Value {
    let mut body: Vec<Value> = args.values("--data --post-data").cloned().collect();
    let attached = args.values("--data").filter_map(|data| {
        let (name, file) = data.text.split_once(['@', '<'])?;
        file.split(';')
            .next()
            .filter(|_| !name.contains([' ', '"']))
    });
    let uploaded = args.values("--upload-file --post-file");
    for file in attached.chain(uploaded.map(|file| file.text.as_str())) {
        body.push(files.input(if file == "." { "-" } else { file }, stdin));
    }
    let addresses = || args.operands.iter().chain(args.values("--url"));
    let with_scheme = addresses().find(|word| word.text.contains("://"));
    let listed = args.has("--config -i --input-file").then(Value::unknown);
    let Some(url) = with_scheme.or(addresses().last()).or(listed.as_ref()) else {
        return Value::unknown();
    };
    let is_login = |header: &&Value| {
        let name = header.text.split(':').next().unwrap_or_default();
        mentions(name, "authorization private-token x-api-key")
    };
    let (logins, headers): (Vec<&Value>, Vec<&Value>) = args.values("--header").partition(is_login);
    let payload = Value::derived(body.iter().chain(headers).chain(args.values("--referer")));
    let authorization = Value::derived(logins.into_iter().chain(args.values("--user"))).sources;
    files.send(Send {
        authorization,
        ..Send::new(url, &payload, !body.is_empty())
    });

    let others = addresses().filter(|other| other.text.contains("://") && *other != url);
    let mut names = args.values("--output --output-document");
    let (folder, mut printed) = (
        args.text("--directory-prefix --output-dir"),
        Value::default(),
    );
    for url in [url].into_iter().chain(others.take(MOST_URLS)) {
        let reply = Value::from_source(Source::Download(url.text.clone()));
        // curl has a name for each URL, and wget one for all.
        let (name, own_name) = match args.program {
            "wget" => (args.text("--output-document"), Some(&*url.text)),
            _ => (
                names.next().map(|name| &*name.text),
                (url.text.split(['?', '#']).next()).filter(|_| args.has("--remote-name")),
            ),
        };
        let inside = |file| format!("{}/{file}", folder.unwrap_or("."));
        match (name, own_name) {
            (Some("-" | "/dev/stdout" | "/dev/fd/1"), _) | (None, None) => printed.push(&reply),
            (Some(file), _) if !args.has("--output-dir") => files.output(file, reply, true),
            (Some(file), _) => files.output(&inside(file), reply, true),
            (None, Some(url)) => files.output(&inside(path::file_name(url)), reply, true),
        }
    }
    if printed.text.is_empty() && args.has("--write-out") {
        return Value::unknown();
    }
    printed
}

fn netcat(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Value {
    if args.program == "nc" && args.has("--listen") && !args.has("--unixsock") {
        let host = args.text("--source").unwrap_or(args.operand(0));
        let is_host = host.contains(['.', ':']) || host == "localhost";
        files.listen(if is_host { host } else { "0.0.0.0" });
        return Value::from_source(Source::Socket("anyone who connects".to_owned()));
    }
    stream(args.operand(0), stdin, files)
}

fn socat(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Value {
    let mut payload = stdin.clone();
    let mut peer = UNKNOWN.to_string();
    for (kind, rest) in args.words().filter_map(|address| address.split_once(':')) {
        let target = rest.split(',').next().unwrap_or(rest);
        if mentions(kind, "file open") && !mentions(kind, "ssl") {
            payload.push(&files.read(&files.resolve(target)));
        } else if mentions(kind, "-l") && !mentions(kind, "unix") {
            let bound = rest.split(',').find_map(|it| it.strip_prefix("bind="));
            files.listen(bound.unwrap_or("0.0.0.0"));
        } else if mentions(kind, "tcp udp ssl") {
            peer = target.to_owned();
        }
    }
    stream(&peer, &payload, files)
}

fn stream(address: &str, payload: &Value, files: &mut Files) -> Value {
    files.connect(network::host(address), payload, !payload.text.is_empty())
}
