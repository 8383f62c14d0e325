//! TCP for ureq, with waits that a call can cancel. ureq's own would block until its timeout.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
};

use crate::call::{Call, WAIT_TURN, lock};

/// How long a host's address has to itself before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

/// How long a host's addresses are used before they are looked up again.
const ADDRESS_LIFE: Duration = Duration::from_secs(60);

type Outcome<T> = std::result::Result<T, ureq::Error>;

/// What all the connections of a store share.
#[derive(Debug)]
pub(super) struct Network {
    /// The longest that a server may be silent.
    pub stall: Duration,
    addresses: Mutex<HashMap<String, (Vec<SocketAddr>, Instant)>>,
}

impl Network {
    pub fn new(stall: Duration) -> Self {
        Self { stall, addresses: Mutex::default() }
    }
}

/// Makes the connections of one client, which wait on behalf of the call that is using it.
#[derive(Clone, Debug)]
pub(super) struct Dialer {
    network: Arc<Network>,
    call: Arc<Mutex<Option<Call>>>,
}

impl Dialer {
    pub fn new(network: Arc<Network>) -> Self {
        Self { network, call: Arc::default() }
    }

    pub fn serve(&self, call: Option<&Call>) {
        *lock(&self.call) = call.cloned();
    }

    fn check(&self) -> Outcome<()> {
        let call = lock(&self.call).clone();
        call.map_or(Ok(()), |call| call.check()).map_err(|error| ureq::Error::Other(error.into()))
    }

    /// Waits for one turn at most, unless the call is cancelled or the server has stalled.
    fn wait(&self, poll: &mut Poll, since: Instant) -> Outcome<()> {
        self.check()?;
        if since.elapsed() > self.network.stall {
            return Err(ureq::Error::Timeout(ureq::Timeout::Global));
        }
        match poll.poll(&mut Events::with_capacity(4), Some(WAIT_TURN)) {
            Err(cause) if cause.kind() != ErrorKind::Interrupted => Err(cause.into()),
            _ => Ok(()),
        }
    }

    fn addresses(&self, uri: &Uri) -> Outcome<Vec<SocketAddr>> {
        let name = uri.scheme().zip(uri.authority());
        let name = name.and_then(|(scheme, host)| DefaultResolver::host_and_port(scheme, host));
        let name = name.ok_or(ureq::Error::RedirectFailed)?;
        if let Ok(address) = name.parse() {
            return Ok(vec![address]);
        }
        let mut known = lock(&self.network.addresses);
        known.retain(|_, (_, found_at)| found_at.elapsed() < ADDRESS_LIFE);
        if let Some((addresses, _)) = known.get(&name) {
            return Ok(addresses.clone());
        }
        drop(known);
        let addresses = self.look_up(&name)?;
        lock(&self.network.addresses).insert(name, (addresses.clone(), Instant::now()));
        Ok(addresses)
    }

    /// The system's lookup cannot be interrupted, and its thread must not outlive the call. So progress
    /// is reported meanwhile, but a cancelled call still waits for the answer.
    fn look_up(&self, name: &str) -> Outcome<Vec<SocketAddr>> {
        let (sender, receiver) = mpsc::channel();
        let found = thread::scope(|scope| {
            thread::Builder::new()
                .spawn_scoped(scope, move || sender.send(name.to_socket_addrs()))?;
            loop {
                match receiver.recv_timeout(WAIT_TURN) {
                    Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                    found => return found.map_err(|_| ureq::Error::HostNotFound),
                }
            }
        });
        found?.map(Vec::from_iter).map_err(|_| ureq::Error::HostNotFound)
    }

    /// Connects to whichever address answers first, so that a family that is broken costs little.
    fn dial(&self, addresses: Vec<SocketAddr>) -> Outcome<TcpStream> {
        let (mut untried, mut pending) = (addresses.into_iter(), Vec::new());
        let (mut poll, start) = (Poll::new()?, Instant::now());
        let (mut last_begun, mut failure) = (start, ureq::Error::HostNotFound);
        loop {
            if pending.is_empty() || last_begun.elapsed() > HEAD_START {
                match untried.next().map(TcpStream::connect) {
                    Some(Ok(mut stream)) => {
                        poll.registry().register(&mut stream, Token(0), Interest::WRITABLE)?;
                        pending.push(stream);
                        last_begun = Instant::now();
                    }
                    Some(Err(cause)) => {
                        failure = cause.into();
                        continue;
                    }
                    None if pending.is_empty() => return Err(failure),
                    None => {}
                }
            }
            self.wait(&mut poll, start)?;
            for at in (0..pending.len()).rev() {
                if let Ok(Some(cause)) | Err(cause) = pending[at].take_error() {
                    failure = cause.into();
                    pending.remove(at);
                } else if pending[at].peer_addr().is_ok() {
                    poll.registry().deregister(&mut pending[at])?;
                    return Ok(pending.swap_remove(at));
                }
            }
        }
    }

    /// Repeats a read or a write until it no longer would block.
    fn when_ready(
        &self,
        stream: &mut TcpStream,
        interest: Interest,
        mut transfer: impl FnMut(&mut TcpStream) -> io::Result<usize>,
    ) -> Outcome<usize> {
        // A server that is never silent must not keep a cancelled call either.
        self.check()?;
        // A poll is not kept between waits, since on some systems it does not survive a fork.
        let (mut poll, start) = (None, Instant::now());
        let count = loop {
            match (transfer(stream), &mut poll) {
                (Ok(count), _) => break count,
                (Err(cause), _) if cause.kind() == ErrorKind::Interrupted => {}
                (Err(cause), _) if cause.kind() != ErrorKind::WouldBlock => {
                    return Err(cause.into());
                }
                (Err(_), Some(poll)) => self.wait(poll, start)?,
                (Err(_), None) => {
                    let poll = poll.insert(Poll::new()?);
                    poll.registry().register(stream, Token(0), interest)?;
                    self.wait(poll, start)?;
                }
            }
        };
        poll.map(|poll| poll.registry().deregister(stream)).transpose()?;
        Ok(count)
    }
}

impl<Tunnel: Transport> Connector<Tunnel> for Dialer {
    type Out = Either<Tunnel, Socket>;

    fn connect(
        &self,
        to: &ConnectionDetails,
        tunnel: Option<Tunnel>,
    ) -> Outcome<Option<Self::Out>> {
        if let Some(tunnel) = tunnel {
            return Ok(Some(Either::A(tunnel)));
        }
        let stream = self.dial(self.addresses(to.uri)?)?;
        stream.set_nodelay(true)?;
        let buffers =
            LazyBuffers::new(to.config.input_buffer_size(), to.config.output_buffer_size());
        Ok(Some(Either::B(Socket { stream, buffers, dialer: self.clone() })))
    }
}

/// ureq would look a name up for every request, so that is left until a connection is wanted.
impl Resolver for Dialer {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Outcome<ResolvedSocketAddrs> {
        Ok(self.empty())
    }
}

/// Dropping one only closes it and sends nothing, so a forked child leaves its parent's in order.
#[derive(Debug)]
pub(super) struct Socket {
    stream: TcpStream,
    buffers: LazyBuffers,
    dialer: Dialer,
}

impl Transport for Socket {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Outcome<()> {
        let mut rest = &self.buffers.output()[..amount];
        while !rest.is_empty() {
            match self
                .dialer
                .when_ready(&mut self.stream, Interest::WRITABLE, |to| to.write(rest))?
            {
                0 => return Err(io::Error::from(ErrorKind::WriteZero).into()),
                count => rest = &rest[count..],
            }
        }
        Ok(())
    }

    fn await_input(&mut self, _: NextTimeout) -> Outcome<bool> {
        let room = self.buffers.input_append_buf();
        let count =
            self.dialer.when_ready(&mut self.stream, Interest::READABLE, |from| from.read(room))?;
        self.buffers.input_appended(count);
        Ok(count > 0)
    }

    /// An idle connection that has something to read is closed, or out of step.
    fn is_open(&mut self) -> bool {
        self.stream.peek(&mut [0]).is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn an_address_that_refuses_is_passed_over() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let open = listener.local_addr().unwrap();
        // The near end of a connection has a port that nothing listens on.
        let connection = std::net::TcpStream::connect(open).unwrap();
        let closed = connection.local_addr().unwrap();
        let dialer = Dialer::new(Arc::new(Network::new(Duration::from_secs(30))));
        assert_eq!(dialer.dial(vec![closed, open]).unwrap().peer_addr().unwrap(), open);
        let refusal = dialer.dial(vec![closed]).unwrap_err().into_io();
        assert_eq!(refusal.kind(), ErrorKind::ConnectionRefused);
    }
}
