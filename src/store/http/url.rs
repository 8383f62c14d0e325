//! A store's URL, and those of its keys. The query string and the password are for requests only.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;

use crate::error::{Result, error};

/// What a browser escapes in a URL that is typed. The escapes that it has already stay.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// A key is plain text, so all that could mean something in a URL is escaped, except its slashes.
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) struct Url {
    /// All that comes before the query, without a `/` at its end.
    base: Uri,
    /// It is empty or starts with `?`.
    query: String,
    location: String,
}

impl Url {
    /// A refusal does not quote the URL, since there is no telling which of its parts are secret.
    pub fn parse(text: &str) -> Result<Self> {
        let refusal = |why: &str| error!(InvalidArgument, "the URL is not valid: {why}");
        let text = text.trim().split('#').next().unwrap_or_default();
        let (base, query) = text.split_at(text.find('?').unwrap_or(text.len()));
        let (scheme, rest) = base.split_once("://").ok_or_else(|| refusal("it has no scheme"))?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (path, server) =
            (path.trim_end_matches('/'), authority.rsplit('@').next().unwrap_or(""));
        let [authority, escaped_path, query] =
            [authority, path, query].map(|part| utf8_percent_encode(part, UNSAFE).to_string());
        let base = format!("{scheme}://{authority}{escaped_path}");
        let base: Uri = base.parse().map_err(|cause| refusal(&format!("{cause}")))?;
        match base.host().filter(|host| !host.is_empty()).and_then(|host| server.strip_prefix(host))
        {
            None => Err(refusal("it names no host")),
            Some(port) if port.len() > 1 && base.port_u16().is_none() => {
                Err(refusal("its port is not a number up to 65535"))
            }
            Some(_) => Ok(Self { base, query, location: format!("{scheme}://{server}{path}") }),
        }
    }

    pub fn base(&self) -> &Uri {
        &self.base
    }

    /// The URL without its secrets.
    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn of(&self, key: &str) -> String {
        let (base, key) = (self.base.to_string(), utf8_percent_encode(key, RESERVED));
        format!("{}/{key}{}", base.trim_end_matches('/'), self.query)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_people_paste_them() {
        for (text, location, of_key) in [
            ("http://a", "http://a", "http://a/k"),
            ("HTTPS://a:8/b//?", "HTTPS://a:8/b", "https://a:8/b/k?"),
            ("http://[::1]:8/b#top\n", "http://[::1]:8/b", "http://[::1]:8/b/k"),
            ("http://a?s=x/y@z", "http://a", "http://a/k?s=x/y@z"),
            ("http://me:p@ss@a/b@c", "http://a/b@c", "http://me:p@ss@a/b@c/k"),
            ("http://a/ö b%20c?d=e f", "http://a/ö b%20c", "http://a/%C3%B6%20b%20c/k?d=e%20f"),
        ] {
            let url = Url::parse(text).unwrap();
            assert_eq!((url.location(), &*url.of("k")), (location, of_key));
        }
    }

    #[test]
    fn a_refusal_keeps_secrets() {
        for text in
            ["http://?hush", "http://me:hush/x@a", "http://me:hush@/b", "http://a:99999/?hush"]
        {
            let message = Url::parse(text).err().expect(text).to_string();
            assert!(message.contains("not valid") && !message.contains("hush"), "{message}");
        }
    }
}
