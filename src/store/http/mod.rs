//! A store behind an http or https URL, to read. This file chooses which ranges to ask for, and when
//! to ask again.

mod answer;
mod client;
mod socket;
mod url;

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;

use self::answer::Answer;
use self::client::{Clients, Failure};
use self::url::Url;
use super::object::clip;
use super::{Backend, Piece, Profile};
use crate::call::Call;
use crate::error::{Result, error};
use crate::transfer::FetchRange;

/// How many requests a call keeps in flight.
const REQUESTS: usize = 32;

const ATTEMPTS: u32 = 6;

/// The longest `Retry-After` that is waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(super) struct Http {
    url: Url,
    clients: Clients,
    /// The pause after a first failure, which doubles with each further one.
    first_pause: Duration,
    /// Set once the server has given a range by its offsets that it would not give as a suffix.
    refuses_suffixes: AtomicBool,
    /// Set once the server has answered a request for one byte with the whole object.
    ignores_ranges: AtomicBool,
}

impl Http {
    pub fn new(url: &str) -> Result<Self> {
        Self::with_patience(url, Duration::from_secs(30), Duration::from_millis(100))
    }

    fn with_patience(url: &str, stall: Duration, first_pause: Duration) -> Result<Self> {
        let url = Url::parse(url)?;
        let clients = Clients::new(&url, stall)?;
        let (refuses_suffixes, ignores_ranges) = Default::default();
        Ok(Self { url, clients, first_pause, refuses_suffixes, ignores_ranges })
    }

    /// Gets a range by its offsets, after learning the object's size from its first byte.
    fn ask_by_offsets(&self, key: &str, range: &FetchRange, call: &Call) -> Result<Answer> {
        let first = match self.ask(key, &FetchRange::Range(0..1), call)? {
            Answer::Bytes(piece) if !piece.is_whole => piece,
            Answer::Bytes(piece) if piece.bytes.len() > 1 => {
                self.ignores_ranges.store(true, Ordering::Relaxed);
                return Ok(Answer::Bytes(piece));
            }
            other => return Ok(other),
        };
        let Some(size) = first.stamp.size else { return Ok(Answer::RangeRefused) };
        let offsets = clip(range, size);
        if offsets.is_empty() {
            return Ok(Answer::Bytes(Piece { bytes: Bytes::new(), ..first }));
        }
        Ok(match self.ask(key, &FetchRange::Range(offsets), call)? {
            // An object of another size has another suffix.
            Answer::Bytes(piece) if !piece.is_whole && piece.stamp.size != Some(size) => {
                Answer::RangeRefused
            }
            other => other,
        })
    }

    /// Makes a request, and again after each failure that may pass.
    fn ask(&self, key: &str, range: &FetchRange, call: &Call) -> Result<Answer> {
        let (url, ignores_ranges) = (self.url.of(key), self.ignores_ranges.load(Ordering::Relaxed));
        let (mut attempts, mut has_stalled) = (0, false);
        loop {
            attempts += 1;
            let read = |response| answer::read(response, range, ignores_ranges, call);
            let (cause, asked_pause) = match self.clients.get(&url, range, call, read) {
                Ok(answer) => return Ok(answer),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing { cause, pause }) => (cause, pause),
                // A stall has taken long already, so it gets one more attempt only.
                Err(Failure::Stalled(cause)) if has_stalled => return Err(error!(Io, "{cause}")),
                Err(Failure::Stalled(cause)) => {
                    has_stalled = true;
                    (cause, Duration::ZERO)
                }
            };
            if attempts == ATTEMPTS {
                return Err(error!(Io, "{cause} (after {ATTEMPTS} attempts)"));
            }
            if asked_pause > LONGEST_PAUSE {
                let seconds = asked_pause.as_secs();
                return Err(error!(Io, "{cause}, and asks for a wait of {seconds} s"));
            }
            // Requests that failed together should not come back together.
            let spread = 0.75 + f64::from(RandomState::new().hash_one(key) as u8) / 512.0;
            call.sleep(
                asked_pause.max((self.first_pause * (1 << (attempts - 1))).mul_f64(spread)),
            )?;
        }
    }
}

impl Backend for Http {
    fn location(&self) -> &str {
        self.url.location()
    }

    /// Asks for the range as it is, then by its offsets, and then for the whole object.
    fn get(&self, key: &str, range: FetchRange, call: &Call) -> Result<Option<Piece>> {
        let is_direct = match &range {
            FetchRange::Whole => true,
            FetchRange::Range(offsets) => !offsets.is_empty(),
            FetchRange::Suffix(size) => *size > 0 && !self.refuses_suffixes.load(Ordering::Relaxed),
        };
        let mut answer =
            if is_direct { self.ask(key, &range, call)? } else { Answer::RangeRefused };
        if let Answer::RangeRefused = answer {
            answer = self.ask_by_offsets(key, &range, call)?;
            let is_part = matches!(&answer, Answer::Bytes(piece) if !piece.is_whole);
            if is_direct && is_part && matches!(range, FetchRange::Suffix(_)) {
                self.refuses_suffixes.store(true, Ordering::Relaxed);
            }
        }
        if let Answer::RangeRefused = answer {
            answer = self.ask(key, &FetchRange::Whole, call)?;
        }
        match answer {
            Answer::Bytes(piece) => Ok(Some(piece)),
            Answer::Absent => Ok(None),
            Answer::RangeRefused => Err(error!(Io, "the server gives only a part of the object")),
        }
    }

    /// A round trip takes as long as the gap does on one connection of 100 Mbit/s. The fetches that are
    /// in flight hold 64 MiB at most, unless chunks are larger.
    fn profile(&self) -> Profile {
        Profile {
            // Taking turns would not help where there is no validator, since we never write.
            has_versions: true,
            requests: REQUESTS,
            latency: Duration::from_millis(20),
            max_gap: 256 << 10,
            max_fetch: 2 << 20,
            ..Profile::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    fn impatient_get(listener: &TcpListener) -> String {
        let url = format!("http://{}/data", listener.local_addr().unwrap());
        let http = Http::with_patience(&url, Duration::from_millis(100), Duration::ZERO).unwrap();
        http.get("key", FetchRange::Whole, &Call::default()).unwrap_err().to_string()
    }

    #[test]
    fn a_server_that_stalls_times_out_twice() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        assert_eq!(impatient_get(&listener), "timed out: the server was silent for 100ms");
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.incoming().map_while(|stream| stream.ok()).count(), 2);
    }

    #[test]
    fn a_server_that_always_hangs_up_is_given_up_on() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| listener.incoming().take(6).for_each(drop));
            let message = impatient_get(&listener);
            assert!(message.ends_with("(after 6 attempts)"), "{message}");
        });
    }
}
