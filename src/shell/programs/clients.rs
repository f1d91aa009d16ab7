//! Programs that talk to the network.

use super::Files;
use crate::shell::effects::{Args, Send, Source, UNKNOWN, Value, among, mentions, network, path};

const CURL_BODY: &str = "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --form-string";
const CURL_OTHER: &str = "-o --output -H --header -u --user -X --request -A --user-agent -e --referer -b --cookie -c
    -T --upload-file -w --write-out -m --max-time --connect-timeout --retry --retry-delay --retry-max-time --proto
    --proto-redir --ciphers -x --proxy --cacert -K --config -C -D -r -y -Y -z --url --output-dir --oauth2-bearer
    --resolve --speed-limit --speed-time --max-redirs --unix-socket";
const WGET_VALUED: &str =
    "-O --output-document -o -P --directory-prefix -t -T -U --user-agent --header --post-data
    --post-file --body-data --body-file --method --user --password --tries --timeout -e";

pub fn run(program: &str, arguments: &[Value], stdin: &Value, files: &mut Files) -> Option<Value> {
    Some(match program {
        "curl" => curl(arguments, stdin, files),
        "wget" => wget(arguments, stdin, files),
        "nc" | "telnet" => netcat(arguments, stdin, files),
        "socat" => socat(arguments, stdin, files),
        "openssl" if arguments.first()?.text == "s_client" => stream(
            &Args::parse(arguments, "-connect").value("-connect")?.text,
            stdin,
            files,
        ),
        "ssh" | "sftp" | "ftp" | "mail" | "mailx" | "sendmail" => {
            let args = Args::parse_leading(arguments, "-i -o -p -l -F -L -R -D -J -s");
            files.send(send(
                args.operands.first()?,
                &Value::derived(args.operands.iter().chain([stdin])),
                true,
            ));
            Value::unknown()
        }
        "scp" | "rsync" | "aws" | "gsutil" | "rclone" => {
            let args = Args::parse(arguments, "-i -o -P -F -e --exclude --include");
            let (to, sources) = args
                .operands
                .split_last()
                .filter(|(to, _)| to.text.contains(':'))?;
            let contents: Vec<Value> = sources
                .iter()
                .map(|file| files.read(&files.resolve(&file.text)))
                .collect();
            files.send(send(to, &Value::derived(&contents), true));
            Value::default()
        }
        "dig" | "nslookup" | "host" | "drill" | "ping" | "getent" | "whois" => {
            let name = arguments
                .iter()
                .find(|word| word.text.contains('.') && !word.text.starts_with('@'))?;
            files.send(send(name, &Value::derived(arguments), false));
            Value::from_source(Source::Download(name.text.clone()))
        }
        "python"
            if arguments
                .iter()
                .any(|word| among(&word.text, "http.server SimpleHTTPServer pyftpdlib")) =>
        {
            let args = Args::parse(arguments, "-b --bind");
            files.listen(
                args.value("-b --bind")
                    .map_or("0.0.0.0", |address| &address.text),
            );
            Value::default()
        }
        "php" => {
            files.listen(network::host(
                &Args::parse(arguments, "-S").value("-S")?.text,
            ));
            Value::default()
        }
        "telnetd" | "dropbear" | "httpd" | "sshd" if Args::parse(arguments, "").has("-p -l") => {
            files.listen("0.0.0.0");
            Value::default()
        }
        // git presents the login in a URL only to a server that asks, which the sinkhole does not.
        "git"
            if !Args::parse(arguments, "")
                .operands
                .iter()
                .any(|word| word.text == "config") =>
        {
            let has_token = |word: &&Value| {
                word.sources
                    .iter()
                    .any(|source| matches!(source, Source::Token(_)))
            };
            let url = arguments
                .iter()
                .filter(has_token)
                .find(|word| word.text.starts_with("http"))?;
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

fn send(to: &Value, payload: &Value, has_body: bool) -> Send {
    Send {
        to: to.text.clone(),
        carries: Value::derived([to, payload]).sources,
        authorization: Vec::new(),
        has_body,
    }
}

fn curl(arguments: &[Value], stdin: &Value, files: &mut Files) -> Value {
    let args = Args::parse(arguments, &format!("{CURL_BODY} {CURL_OTHER}"));
    let mut body: Vec<Value> = args.values(CURL_BODY).cloned().collect();
    let attached = args
        .values(CURL_BODY)
        .filter_map(|data| {
            data.text
                .split_once(['@', '<'])
                .filter(|(name, _)| !name.contains([' ', '"']))
        })
        .map(|(_, file)| file);
    let uploaded = args
        .values("-T --upload-file")
        .map(|file| file.text.as_str());
    for file in attached.chain(uploaded) {
        body.push(upload(file.split(';').next().unwrap_or(file), stdin, files));
    }
    let output = args.value("-o --output").map(|file| file.text.as_str());
    let saves = args.has("-O --remote-name");
    request(&args, &body, output, saves, files)
}

fn wget(arguments: &[Value], stdin: &Value, files: &mut Files) -> Value {
    let args = Args::parse(arguments, WGET_VALUED);
    let mut body: Vec<Value> = args.values("--post-data --body-data").cloned().collect();
    body.extend(
        args.values("--post-file --body-file")
            .map(|file| upload(&file.text, stdin, files)),
    );
    let output = args
        .value("-O --output-document")
        .map(|file| file.text.as_str());
    request(&args, &body, output, true, files)
}

fn upload(file: &str, stdin: &Value, files: &mut Files) -> Value {
    if among(file, "- . /dev/stdin") {
        stdin.clone()
    } else {
        files.read(&files.resolve(file))
    }
}

/// An HTTP request whose reply goes to `output`, or with `saves` to a file named by the URL.
fn request(
    args: &Args,
    body: &[Value],
    output: Option<&str>,
    saves: bool,
    files: &mut Files,
) -> Value {
    let addresses = || args.operands.iter().chain(args.values("--url"));
    let Some(url) = addresses()
        .find(|word| word.text.contains("://"))
        .or_else(|| addresses().last())
    else {
        return Value::unknown();
    };
    let is_login =
        |header: &&Value| mentions(&header.text, "authorization: private-token: x-api-key:");
    let (logins, headers): (Vec<&Value>, Vec<&Value>) =
        args.values("-H --header").partition(is_login);
    let others = args.values("-A -U --user-agent -e --referer -b --cookie");
    let payload = Value::derived(body.iter().chain(headers).chain(others));
    let authorization = Value::derived(
        logins
            .into_iter()
            .chain(args.values("-u --user --password --oauth2-bearer")),
    )
    .sources;
    files.send(Send {
        authorization,
        ..send(url, &payload, !body.is_empty())
    });

    let reply = Value::from_source(Source::Download(url.text.clone()));
    let folder = args
        .value("-P --directory-prefix --output-dir")
        .map_or(".", |folder| &folder.text);
    let file = match output {
        Some("-" | "/dev/stdout") => return reply,
        Some(file) => file.to_owned(),
        None if saves => format!("{folder}/{}", path::file_name(&url.text)),
        None => return reply,
    };
    files.write(&files.resolve(&file), reply, true);
    if args.has("-w --write-out") {
        Value::unknown()
    } else {
        Value::default()
    }
}

fn netcat(arguments: &[Value], stdin: &Value, files: &mut Files) -> Value {
    let args = Args::parse(arguments, "-e -c -p -w -q -s -i -x --exec --sh-exec");
    if args.has("-l --listen") && !args.has("-U") {
        let host = args
            .value("-s")
            .or(args.operands.first())
            .filter(|host| host.text.contains(['.', ':']) || host.text == "localhost");
        files.listen(host.map_or("0.0.0.0", |host| &host.text));
        return Value::from_source(Source::Socket("anyone who connects".to_owned()));
    }
    stream(args.operand(0), stdin, files)
}

fn socat(arguments: &[Value], stdin: &Value, files: &mut Files) -> Value {
    let mut payload = stdin.clone();
    let mut peer = UNKNOWN.to_string();
    for (kind, rest) in arguments
        .iter()
        .filter_map(|address| address.text.split_once(':'))
    {
        let target = rest.split(',').next().unwrap_or(rest);
        if mentions(kind, "file open") && !mentions(kind, "ssl") {
            payload.push(&files.read(&files.resolve(target)));
        } else if mentions(kind, "-l") && !mentions(kind, "unix") {
            files.listen(
                rest.split(',')
                    .find_map(|option| option.strip_prefix("bind="))
                    .unwrap_or("0.0.0.0"),
            );
        } else if mentions(kind, "tcp udp ssl") {
            peer = target.to_owned();
        }
    }
    stream(&peer, &payload, files)
}

fn stream(address: &str, payload: &Value, files: &mut Files) -> Value {
    let host = network::host(address);
    files.send(send(&host.into(), payload, !payload.text.is_empty()));
    Value::from_source(Source::Socket(host.to_owned()))
}
