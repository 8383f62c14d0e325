//! Web servers that misbehave as real ones do.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use zarrplan::transfer::FetchRange::{self, Range, Suffix};
use zarrplan::{Array, Error, Store, store::Settings};

use crate::server::{Reply, Request, Server};
use crate::stores::{cells, check_ranges, noise, sharded};

const OBJECT: &[u8] = b"abcdefghijklmnopqrstuvwxyz";

fn part(store: &Store, range: FetchRange) -> Vec<u8> {
    store.get_range("key", range).unwrap().unwrap().0
}

fn good(request: &Request) -> Reply {
    Reply::of(OBJECT, &request.range)
}

fn io_message(store: &Store) -> String {
    match store.get("key") {
        Err(error @ Error::Io { .. }) => error.to_string(),
        other => panic!("{other:?}"),
    }
}

/// A gzip member of one block that is not compressed.
fn gzipped_object() -> Vec<u8> {
    let header = [31, 139, 8, 0, 0, 0, 0, 0, 0, 3, 1, 26, 0, !26, !0];
    [&header, OBJECT, &rawzip::crc32(OBJECT).to_le_bytes(), &[26, 0, 0, 0]].concat()
}

#[test]
fn every_range_is_right_whatever_the_server_makes_of_it() {
    fn unless_suffix(request: &Request, reply: Reply) -> Reply {
        if request.range.starts_with('-') { reply } else { good(request) }
    }
    fn unless_whole(request: &Request, reply: Reply) -> Reply {
        if request.range.is_empty() { good(request) } else { reply }
    }
    type Habit = fn(&Request) -> Reply;
    let habits: [(&str, Habit); 17] = [
        ("ignores ranges", |_| Reply::of(OBJECT, "")),
        ("refuses suffixes", |asked| unless_suffix(asked, Reply::new(400, b"no"))),
        ("finds no suffix", |asked| unless_suffix(asked, Reply::new(416, b""))),
        ("gives prefixes", |asked| unless_suffix(asked, Reply::of(OBJECT, "0-4"))),
        ("refuses ranges", |asked| unless_whole(asked, Reply::new(501, b""))),
        ("gives one range", |asked| unless_whole(asked, Reply::of(OBJECT, "2-20"))),
        ("names no range", |asked| good(asked).without("Content-Range")),
        ("garbles ranges", |asked| {
            unless_whole(asked, good(asked).with("Content-Range", "bytes 9-3/26"))
        }),
        ("miscounts", |asked| {
            unless_whole(asked, Reply::new(206, b"??").with("Content-Range", "bytes 0-25/26"))
        }),
        ("tells no size", |asked| {
            let mut reply = good(asked);
            reply.headers.iter_mut().for_each(|header| header.1 = header.1.replace("/26", "/*"));
            reply
        }),
        ("says 200 for 206", |asked| match good(asked) {
            reply if reply.status == 206 => Reply { status: 200, ..reply },
            reply => reply,
        }),
        ("has no validator", |asked| good(asked).without("ETag")),
        ("tells no length", |asked| good(asked).without("Content-Length").closing()),
        ("sends chunks", |asked| {
            let reply = good(asked).without("Content-Length").with("Transfer-Encoding", "chunked");
            let chunks = reply.body.iter().flat_map(|&byte| [b'1', 13, 10, byte, 13, 10]);
            Reply { body: chunks.chain(*b"0\r\n\r\n").collect(), ..reply }
        }),
        ("keeps it gzipped", |asked| {
            Reply::of(&gzipped_object(), &asked.range).with("Content-Encoding", "GZip")
        }),
        ("names no encoding", |asked| good(asked).with("Content-Encoding", "aws-chunked,")),
        ("redirects", |asked| match &*asked.target {
            "/data/key" => Reply::new(302, b"It has moved.").with("Location", "../moved"),
            _ => good(asked),
        }),
    ];
    for (name, habit) in habits {
        println!("a server that {name}");
        check_ranges(&Server::new(habit).store(), "key", OBJECT);
    }
}

#[test]
fn a_server_without_suffixes_is_not_asked_for_them_again_or_for_everything() {
    let object = noise(300_000);
    let (end, ranges) = (object[299_996..].to_vec(), ["-4", "0-0", "299996-299999"]);
    let server = Server::new(move |request| {
        let range = if request.range.starts_with('-') { "" } else { &request.range };
        Reply::of(&object, range).with("Accept-Ranges", "bytes")
    });
    let store = server.store();
    assert_eq!([part(&store, Suffix(4)), part(&store, Suffix(4))], [&*end, &*end]);
    assert_eq!(server.ranges(), [&ranges[..], &ranges[1..]].concat());
}

#[test]
fn a_server_that_only_claims_ranges_is_found_out() {
    let server = Server::new(|_| Reply::of(&noise(300_000), "").with("Accept-Ranges", "bytes"));
    let store = server.store();
    assert_eq!(part(&store, Suffix(4)), part(&store, Suffix(4)));
    assert_eq!(server.ranges(), ["-4", "0-0", "-4"]);
}

#[test]
fn a_long_body_of_no_stated_length_is_read_up_to_the_limit() {
    let server = Server::new(|request| match &*request.key() {
        "key" => Reply::new(200, &noise(100_000)).without("Content-Length").closing(),
        _ => Reply::new(200, b"").with("Content-Length", 1_u64 << 50),
    });
    assert_eq!(server.store().get("key").unwrap().unwrap(), noise(100_000));
    assert!(matches!(server.store().get("huge"), Err(Error::Limit { .. })));
    let mut settings = Settings::default();
    settings.max_buffer = 99_999;
    assert!(matches!(server.store().with_settings(settings).get("key"), Err(Error::Limit { .. })));
}

#[test]
fn failures_that_may_pass_are_tried_again() {
    let cut_short = Reply::new(200, b"abc").with("Content-Length", 26).closing();
    let statuses = [408, 429, 500, 503].map(|status| Reply::new(status, b"later"));
    for failure in statuses.into_iter().chain([Reply::silence().closing(), cut_short]) {
        let server =
            Server::new(move |asked| if asked.number == 0 { failure.clone() } else { good(asked) });
        assert_eq!(server.store().get("key").unwrap().unwrap(), OBJECT);
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn retry_after_is_heeded_within_reason() {
    let server = Server::new(|request| match request.number {
        0 => Reply::new(429, b"").with("Retry-After", 1),
        _ => Reply::new(503, b"")
            .with("Date", "Mon, 01 Jan 2024 10:00:00 GMT")
            .with("Retry-After", "Mon, 01 Jan 2024 11:00:00 GMT"),
    });
    let start = Instant::now();
    let message = io_message(&server.store());
    assert!(message.contains("503") && message.contains("3600 s"), "{message}");
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn other_failures_are_named_at_once_and_without_secrets() {
    let redirect = |to| Reply::new(302, b"").with("Location", to);
    for (reply, cause, count) in [
        (Reply::new(403, b"token=hush"), "403 Forbidden", 1),
        (Reply::new(400, b""), "400", 1),
        (Reply::new(204, b""), "204", 1),
        (Reply::of(OBJECT, "1-2"), "only a part", 3),
        (Reply::new(200, b"").with("Content-Length", "hush"), "not valid HTTP", 1),
        (redirect("/data/key?token=hush"), "too many redirects", 11),
        (redirect("http://[?token=hush"), "not valid", 1),
    ] {
        let server = Server::new(move |_| reply.clone());
        let url = server.url().replace("//", "//me:hush@") + "/?token=hush";
        let store = Store::open(url).unwrap();
        let message = io_message(&store);
        assert!(message.starts_with(&format!("{}/key: ", server.url())), "{message}");
        assert!(message.contains(cause) && !format!("{message}{store:?}").contains("hush"));
        assert_eq!(server.requests().len(), count, "{message}");
    }
}

#[test]
fn an_encoding_that_is_unknown_or_untrue_is_refused() {
    let get = |name| {
        Server::new(move |asked| good(asked).with("Content-Encoding", name)).store().get("key")
    };
    assert!(matches!(get("br"), Err(Error::Unsupported { message, .. }) if message.contains("br")));
    assert!(matches!(get("gzip"), Err(Error::Parse { .. })));
}

#[test]
fn keys_stay_text_and_a_password_stays_with_its_server() {
    let other = Server::new(good);
    let elsewhere = other.url();
    let server = Server::new(move |_| Reply::new(307, b"").with("Location", &elsewhere));
    let store = Store::open(server.url().replace("//", "//me:p%40ss@") + "?a=b%26c#top").unwrap();
    assert_eq!(store.get("é ?#%41+/&;x").unwrap().unwrap(), OBJECT);
    let [first, second] = [&server, &other].map(|server| server.requests().remove(0));
    assert_eq!(first.target, "/data/%C3%A9%20%3F%23%2541%2B/%26%3Bx?a=b%26c");
    assert_eq!(first.authorization, "Basic bWU6cEBzcw==");
    assert_eq!((&*second.target, &*second.authorization), ("/data", ""));
}

#[test]
fn one_connection_serves_objects_that_are_there_and_those_that_are_not() {
    let source = Store::memory();
    source.put("key", OBJECT).unwrap();
    let server = Server::of_store(&source);
    let store = Store::open(server.url()).unwrap();
    assert_eq!(store.get("absent").unwrap(), None);
    check_ranges(&store, "key", OBJECT);
    assert!(server.requests().iter().all(|request| request.connection == 0));
}

#[test]
fn a_connection_that_the_server_has_closed_is_replaced() {
    let server = Server::new(|request| good(request).closing());
    let store = server.store();
    for _ in 0..3 {
        assert_eq!(part(&store, Range(1..3)), b"bc");
    }
}

#[test]
fn every_wait_can_be_cancelled() {
    let half = Reply::new(200, b"abc").with("Content-Length", 26);
    for reply in [Reply::silence(), half, Reply::new(503, b"").with("Retry-After", 30)] {
        let (server, start) = (Server::new(move |_| reply.clone()), Instant::now());
        let reports = AtomicUsize::new(0);
        let store = server.store().with_monitor(move |_, _| {
            match reports.fetch_add(1, Ordering::Relaxed) {
                0..12 => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        });
        assert_eq!(store.get("key"), Err(Error::Cancelled));
        // Each of these waits would last for 30 s.
        assert!(start.elapsed() < Duration::from_secs(15));
    }
}

#[test]
fn a_refusal_stops_the_requests_that_are_waiting() {
    let source = sharded(&Store::memory(), "").store().clone();
    let server = Server::new(move |request| match &*request.key() {
        "zarr.json" => Reply::from_store(&source, request),
        "c/1/0" => Reply::new(403, b""),
        _ => Reply::silence(),
    });
    let message = Array::open(server.url()).unwrap().read::<i32>().unwrap_err().to_string();
    assert!(message.contains("c/1/0") && message.contains("403"), "{message}");
}

#[test]
fn thirty_two_requests_are_in_flight_for_one_thread() {
    // The first replies are held back until so many requests have come.
    let (arrived, all_here) = (Arc::new(Mutex::new((0, false))), Condvar::new());
    let state = arrived.clone();
    let server = Server::new(move |request| {
        if request.key() == ".zarray" {
            let metadata = r#"{"zarr_format": 2, "shape": [200], "chunks": [1], "dtype": "|u1",
                "order": "C", "fill_value": 0, "compressor": null}"#;
            return Reply::new(200, metadata.as_bytes());
        }
        let Ok(cell) = request.key().parse::<u8>() else { return Reply::new(404, b"") };
        let mut state = state.lock().unwrap();
        state.0 += 1;
        all_here.notify_all();
        let wait =
            all_here.wait_timeout_while(state, Duration::from_secs(20), |s| s.0 < 32 && !s.1);
        let (mut state, wait) = wait.unwrap();
        state.1 |= wait.timed_out();
        Reply::of(&[cell], &request.range)
    });
    let mut settings = Settings::default();
    settings.threads = 1;
    let array = Array::open_in(&server.store().with_settings(settings), "").unwrap();
    assert!(array.read::<u8>().unwrap().into_iter().eq(0..200));
    assert_eq!(*arrived.lock().unwrap(), (200, false));
    let connections: HashSet<_> = server.requests().iter().map(|asked| asked.connection).collect();
    assert_eq!(connections.len(), 32);
}

#[test]
fn a_shard_index_is_kept_only_under_a_validator_that_would_show_a_change() {
    const NOON: &str = "Mon, 01 Jan 2024 12:00:00 GMT";
    type Change = fn(Reply) -> Reply;
    let validators: [(Change, usize); 6] = [
        (|reply| reply, 1),
        (|reply| reply.with("Last-Modified", NOON), 1),
        (
            |reply| reply.with("Last-Modified", NOON).with("Date", "Mon, 01 Jan 2024 12:00:02 GMT"),
            2,
        ),
        (|reply| reply.with("ETag", "W/\"1\""), 2),
        (|reply| reply.without("ETag").with("Last-Modified", NOON), 2),
        (|reply| reply.without("ETag"), 2),
    ];
    for (change, count) in validators {
        let source = sharded(&Store::memory(), "").store().clone();
        let server = Server::new(move |request| change(Reply::from_store(&source, request)));
        let array = Array::open(server.url()).unwrap();
        for (row, count) in [(0, 2), (9, count)] {
            let before = server.requests().len();
            let cell = array.select_text(&format!("{row}, 1")).unwrap().read::<i32>().unwrap();
            assert_eq!(cell[[]], cells()[[row, 1]]);
            assert_eq!(server.requests().len() - before, count, "{:?}", server.ranges());
        }
    }
}

#[test]
fn a_shard_that_is_replaced_after_its_index_was_read_is_read_again() {
    for validator in ["ETag", "Last-Modified"] {
        // The two shards have one size, and their second chunks are in different places.
        let sources = ["12:16, 12:16", "0:4, 0:4"].map(|emptied| {
            let array = sharded(&Store::memory(), "");
            let fill = zarrplan::ndarray::Array2::from_elem((4, 4), -1);
            array.select_text(emptied).unwrap().write(&fill).unwrap();
            array.store().clone()
        });
        let server = Server::new(move |request| {
            let version = usize::from(request.number > 1);
            let time = format!("Mon, 01 Jan 2024 12:00:0{version} GMT");
            Reply::from_store(&sources[version], request).without("ETag").with(validator, time)
        });
        let cell = Array::open(server.url()).unwrap().select_text("0, 4").unwrap().read::<i32>();
        assert_eq!(cell.unwrap()[[]], cells()[[0, 4]]);
        assert_eq!(server.requests().len(), 5, "{:?}", server.ranges());
    }
}
