//! Any bytes as the answers of a server on the loopback address, with `|` between them. The first byte
//! chooses the range. No more is given than was asked for, and no message has the query string.

#![no_main]

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::thread;

use zarrplan::transfer::FetchRange::{Range, Suffix, Whole};
use zarrplan::{Store, store::Settings};

static ANSWERS: Mutex<VecDeque<Vec<u8>>> = Mutex::new(VecDeque::new());

static SERVER: LazyLock<SocketAddr> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            if BufReader::new(&stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                let answer = ANSWERS.lock().unwrap().pop_front();
                let _ = stream.write_all(&answer.unwrap_or(b"HTTP/1.1 403 No\r\n\r\n".into()));
            }
        }
    });
    address
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, answers @ ..] = input else { return };
    // A redirect could lead to another machine.
    if answers.windows(8).any(|word| word.eq_ignore_ascii_case(b"location")) {
        return;
    }
    *ANSWERS.lock().unwrap() = answers.split(|&byte| byte == b'|').map(Vec::from).collect();
    let (range, most) = match choice % 3 {
        0 => (Whole, 1 << 16),
        1 => (Range(2..6), 4),
        _ => (Suffix(4), 4),
    };
    let mut settings = Settings::default();
    settings.max_buffer = 1 << 16;
    let store = Store::open(format!("http://{}/data?secret", *SERVER)).unwrap();
    // An answer takes about six reports, so this cuts short the pauses between attempts.
    let (reports, limit) = (AtomicUsize::new(0), 6 * ANSWERS.lock().unwrap().len() + 1);
    let store = store.with_settings(settings).with_monitor(move |_, _| {
        match reports.fetch_add(1, Ordering::Relaxed) < limit {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    });
    match store.get_range("key", range) {
        Ok(found) => assert!(found.is_none_or(|(bytes, _)| bytes.len() <= most)),
        Err(error) => assert!(!error.to_string().contains("?secret")),
    }
});
