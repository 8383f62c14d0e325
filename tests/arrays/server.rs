//! A web server on the loopback address, whose every reply a test can spoil.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use zarrplan::Store;

#[derive(Clone, Debug)]
pub struct Request {
    /// The path and the query, as they were sent.
    pub target: String,
    /// What follows `bytes=` in `Range`, or nothing.
    pub range: String,
    pub authorization: String,
    /// How many requests came before this one.
    pub number: usize,
    pub connection: usize,
}

impl Request {
    pub fn key(&self) -> String {
        let path = self.target.split('?').next().unwrap().strip_prefix("/data/").unwrap();
        percent_encoding::percent_decode_str(path).decode_utf8().unwrap().into()
    }
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub closes: bool,
}

impl Reply {
    pub fn new(status: u16, body: &[u8]) -> Self {
        Self { status, body: body.into(), ..Self::default() }.with("Content-Length", body.len())
    }

    /// Sends nothing, and keeps the connection open.
    pub fn silence() -> Self {
        Self::default()
    }

    /// What a good server replies to a range of an object.
    pub fn of(object: &[u8], range: &str) -> Self {
        let size = object.len();
        let part = range.split_once('-').map(|(first, last)| match (first.parse(), last.parse()) {
            (Ok(first), Ok(last)) => first..size.min(usize::saturating_add(last, 1)),
            (_, last) => size.saturating_sub(last.unwrap())..size,
        });
        let reply = match part {
            None => Self::new(200, object),
            Some(part) if part.is_empty() => {
                return Self::new(416, b"").with("Content-Range", format!("bytes */{size}"));
            }
            Some(part) => Self::new(206, &object[part.clone()])
                .with("Content-Range", format!("bytes {}-{}/{size}", part.start, part.end - 1)),
        };
        reply.with("ETag", format!("\"{}\"", rawzip::crc32(object)))
    }

    /// What a good server of a store's objects replies.
    pub fn from_store(store: &Store, request: &Request) -> Self {
        match store.get(&request.key()).unwrap() {
            Some(object) => Self::of(&object, &request.range),
            None => Self::new(404, b"There is no such object."),
        }
    }

    pub fn with(self, name: &'static str, value: impl ToString) -> Self {
        let mut reply = self.without(name);
        reply.headers.push((name, value.to_string()));
        reply
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|header| header.0 != name);
        self
    }

    pub fn closing(self) -> Self {
        Self { closes: true, ..self }
    }

    fn bytes(&self) -> Vec<u8> {
        if self.status == 0 {
            return Vec::new();
        }
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        [format!("HTTP/1.1 {} Said\r\n{headers}\r\n", self.status).as_bytes(), &self.body].concat()
    }
}

pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn new(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (requests, is_stopped) = Default::default();
        let server = Self { address: listener.local_addr().unwrap(), requests, is_stopped };
        let (requests, is_stopped) = (server.requests.clone(), server.is_stopped.clone());
        thread::spawn(move || {
            let streams = listener.incoming().take_while(|_| !is_stopped.load(Ordering::SeqCst));
            thread::scope(|scope| {
                for (connection, stream) in streams.flatten().enumerate() {
                    let (requests, reply) = (&*requests, &reply);
                    scope.spawn(move || converse(&stream, connection, requests, reply));
                }
            });
        });
        server
    }

    pub fn of_store(store: &Store) -> Self {
        let store = store.clone();
        Self::new(move |request| Reply::from_store(&store, request))
    }

    pub fn url(&self) -> String {
        format!("http://{}/data", self.address)
    }

    pub fn store(&self) -> Store {
        Store::open(self.url()).unwrap()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn ranges(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.range).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn converse(
    mut stream: &TcpStream,
    connection: usize,
    requests: &Mutex<Vec<Request>>,
    reply: impl Fn(&Request) -> Reply,
) {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let headers: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let after = |start| headers.iter().find_map(|line| line.strip_prefix(start)).unwrap_or("");
        let mut log = requests.lock().unwrap();
        let request = Request {
            target: first.split(' ').nth(1).unwrap().into(),
            range: after("range: bytes=").into(),
            authorization: after("authorization: ").into(),
            number: log.len(),
            connection,
        };
        log.push(request.clone());
        drop(log);
        let reply = reply(&request);
        if stream.write_all(&reply.bytes()).is_err() || reply.closes {
            return;
        }
    }
}
