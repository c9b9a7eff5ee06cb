//! Made-up arguments never name a real host. The names here are reserved by RFC 2606, 5737 and 3849.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::scalars::format_of_name;
use super::shape::Shape;

pub(super) const HOST: &str = "example.invalid";
pub(super) const IPV4: &str = "192.0.2.1";
pub(super) const IPV6: &str = "2001:db8::1";

/// A bare name is told from a file's name by its ending, and a URL's host from a path in a private scheme by the
/// scheme or a dot.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xi-u)
        (?<url> \b (?: https? | wss? | s?ftps? | ssh | git | tcp | udp | grpcs? | s3 | gs | smb | ldaps? | smtps?
            | imaps? | amqps? | mqtts? | nats | rediss? | mysql | postgres(?:ql)? | mongodb(?:\+srv)? ) :// )
            [\w.:@%~\[\]+,=-]+
        | (?<other_url> :// ) (?: [\w.:%~+-]* @ )? [\w-]+ (?: (?: \. [\w-]+ )+ (?: :\d+ )? | :\d+ )
        | (?<user> [\w.+-] @ ) [a-z0-9-]+ (?: \. [a-z0-9-]+ )* \. [a-z]{2,}
        | (?<ip> \b \d{1,3} (?: \. \d{1,3} ){3} \b )
        | \b localhost \b
        | \b (?: [a-z0-9-]+ \. )+ (?: com | org | net | edu | gov | io | ai | co | dev | app | cloud | info | biz | xyz
            | me | tv | us | uk | eu | de | fr | nl | ch | ru | cn | jp | br | au | ca | internal | local ) \b
            (?: \. [a-z]{2} \b )?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// One reserved address of each kind.
pub(super) fn samples() -> [String; 5] {
    [format!("https://{HOST}/a"), format!("http://{HOST}"), format!("user@{HOST}"), HOST.into(), IPV4.into()]
}

/// `value` for the parameter `name`, with every host in it replaced.
pub(super) fn reserved(value: &Value, name: &str, shape: &Shape) -> Value {
    let format = shape.get("format").and_then(Value::as_str).or(format_of_name(name));
    replace(value, format)
}

fn replace(value: &Value, format: Option<&str>) -> Value {
    match value {
        Value::String(text) => replace_in_text(text, format).into(),
        Value::Array(members) => members.iter().map(|member| replace(member, format)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), replace(field, format_of_name(name)))).collect()
        }
        other => other.clone(),
    }
}

fn replace_in_text(text: &str, format: Option<&str>) -> String {
    if text.trim_matches(['[', ']']).parse::<Ipv6Addr>().is_ok() {
        return IPV6.to_owned();
    }
    let replaced = ADDRESS.replace_all(text, |found: &Captures| {
        let start = ["url", "other_url", "user"].iter().find_map(|group| found.name(group));
        format!("{}{}", start.map_or("", |start| start.as_str()), if found.name("ip").is_some() { IPV4 } else { HOST })
    });
    // Where the parameter is known to hold an address, any name counts, whatever its ending.
    let (host, rest) = replaced.split_at(replaced.find([':', '/']).unwrap_or(replaced.len()));
    let has_port = rest.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
    let is_name = host.starts_with(char::is_alphanumeric) && host != IPV4 && !host.contains([' ', '@']);
    let is_host = match format {
        Some("hostname" | "idn-hostname") => !rest.starts_with("://"),
        Some("uri" | "url" | "iri") => host.contains('.') || has_port,
        _ => false,
    };
    if is_name && is_host { format!("{HOST}{rest}") } else { replaced.into_owned() }
}
