//! Sends one request with ureq, over connections that are kept, and says what a failure means.

use std::io::ErrorKind;
use std::process;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Response;
use ureq::tls::{Certificate, TlsConfig};
use ureq::unversioned::transport::{
    ConnectProxyConnector, ConnectionDetails, Connector, Either, RustlsConnector, Transport,
};
use ureq::{Agent, Body, ProxyProtocol};

use super::REQUESTS;
use super::socket::{Dialer, Network};
use super::url::Url;
use crate::call::{Call, lock};
use crate::error::{Error, Result, error};
use crate::transfer::FetchRange;

/// Why a request gave no answer.
pub(super) enum Failure {
    Final(Error),
    /// It is worth asking again, after the pause that the server has asked for at least.
    Passing {
        cause: String,
        pause: Duration,
    },
    Stalled(String),
}

/// A failure, or one of ureq's that has yet to be judged.
pub(super) enum Fault {
    Judged(Failure),
    Client(ureq::Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Judged(Failure::Final(error))
    }
}

/// ureq cannot hand a request's call to its sockets. So each request in flight has a client to itself,
/// whose [`Dialer`] holds the call.
pub(super) struct Clients {
    config: Config,
    network: Arc<Network>,
    tls: Tls,
    idle: Mutex<Vec<Client>>,
}

struct Client {
    agent: Agent,
    dialer: Dialer,
    /// A forked child must not use its parent's connections.
    process: u32,
}

impl Clients {
    pub fn new(url: &Url, stall: Duration) -> Result<Self> {
        let config = Config::builder()
            .http_status_as_error(false)
            .https_only(url.base().scheme_str() == Some("https"))
            .user_agent(concat!("zarrplan/", env!("CARGO_PKG_VERSION")))
            .max_idle_age(Duration::from_secs(60))
            .build();
        // ureq would go past such a proxy without a word.
        if let Some(proxy) = config.proxy().filter(|proxy| !proxy.is_no_proxy(url.base()))
            && !matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
        {
            let refusal =
                error!(Unsupported, "the environment names a SOCKS proxy, not an HTTP one");
            return Err(refusal.at(url.location()));
        }
        let (network, (tls, idle)) = (Arc::new(Network::new(stall)), Default::default());
        Ok(Self { config, network, tls, idle })
    }

    /// Sends a GET, and has `read` take its response.
    pub fn get<T>(
        &self,
        url: &str,
        range: &FetchRange,
        call: &Call,
        read: impl FnOnce(Response<Body>) -> std::result::Result<T, Fault>,
    ) -> std::result::Result<T, Failure> {
        let client = self.take();
        // A range of a compressed response would be of no use.
        let request = client.agent.get(url).header("Accept-Encoding", "identity");
        let request = match range {
            FetchRange::Whole => request,
            FetchRange::Range(range) => {
                request.header("Range", format!("bytes={}-{}", range.start, range.end - 1))
            }
            FetchRange::Suffix(size) => request.header("Range", format!("bytes=-{size}")),
        };
        client.dialer.serve(Some(call));
        let result = request.call().map_err(Fault::Client).and_then(read);
        client.dialer.serve(None);
        let mut idle = lock(&self.idle);
        if idle.len() < 2 * REQUESTS {
            idle.push(client);
        }
        drop(idle);
        result.map_err(|fault| match (fault, call.check()) {
            (Fault::Judged(failure), _) => failure,
            (_, Err(cancelled)) => Failure::Final(cancelled),
            (Fault::Client(cause), _) => self.judge(cause),
        })
    }

    fn take(&self) -> Client {
        let (process, mut idle) = (process::id(), lock(&self.idle));
        idle.retain(|client| client.process == process);
        idle.pop().unwrap_or_else(|| {
            let dialer = Dialer::new(self.network.clone());
            let connector = ConnectProxyConnector::default();
            let connector =
                Connector::<()>::chain(connector, dialer.clone()).chain(self.tls.clone());
            let agent = Agent::with_parts(self.config.clone(), connector, dialer.clone());
            Client { agent, dialer, process }
        })
    }

    /// Some of ureq's messages quote a URL with its query, so only those that cannot are passed on.
    fn judge(&self, cause: ureq::Error) -> Failure {
        use ureq::Error as Cause;
        let passing = |cause| Failure::Passing { cause, pause: Duration::ZERO };
        let cause = match cause {
            Cause::Timeout(_) => {
                let stall = self.network.stall;
                return Failure::Stalled(format!("timed out: the server was silent for {stall:?}"));
            }
            // rustls reports its own refusals in this way.
            Cause::Io(cause) if cause.kind() == ErrorKind::InvalidData => {
                format!("no secure connection: {cause}")
            }
            Cause::Io(cause) => return passing(format!("the connection failed: {cause}")),
            Cause::BodyStalled => return passing("the answer was cut short".into()),
            Cause::HostNotFound => "the host's name was not found".into(),
            Cause::RequireHttpsOnly(_) => "the server redirects from https to http".into(),
            Cause::Protocol(_) => "the server's answer is not valid HTTP".into(),
            Cause::Http(_) | Cause::BadUri(_) | Cause::RedirectFailed => {
                "the URL, or one that it redirects to, is not valid".into()
            }
            cause => cause.to_string(),
        };
        Failure::Final(Error::io(cause))
    }
}

/// ureq's TLS, shared between clients so that they resume one another's sessions. The system's roots
/// take a while to read, so that waits for the first https connection.
#[derive(Clone, Debug, Default)]
struct Tls(Arc<(RustlsConnector, OnceLock<Option<Config>>)>);

impl<Plain: Transport> Connector<Plain> for Tls {
    type Out = <RustlsConnector as Connector<Plain>>::Out;

    fn connect(
        &self,
        to: &ConnectionDetails,
        plain: Option<Plain>,
    ) -> std::result::Result<Option<Self::Out>, ureq::Error> {
        if !to.needs_tls() {
            return Ok(plain.map(Either::A));
        }
        let (connector, config) = &*self.0;
        let refusal = "no trusted certificates were found: install some, or set SSL_CERT_FILE";
        let to = ConnectionDetails {
            config: config.get_or_init(trust_system).as_ref().ok_or(ureq::Error::Tls(refusal))?,
            addrs: to.addrs.clone(),
            current_time: to.current_time.clone(),
            run_connector: to.run_connector.clone(),
            register_shutdown: to.register_shutdown.clone(),
            ..*to
        };
        connector.connect(&to, plain)
    }
}

// rustls prefers aws-lc for its post-quantum key exchange, but that is far larger and harder to build.
#[allow(deprecated)]
fn trust_system() -> Option<Config> {
    let roots = rustls_native_certs::load_native_certs().certs;
    let tls = TlsConfig::builder()
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    (!roots.is_empty()).then(|| Config::builder().tls_config(tls.build()).build())
}
