//! Holds the Rust API's answers against the oracle's. The fuzz targets share it.

pub mod build;
pub mod host;
pub mod partition;
pub mod request;
mod table;

use zarrplan::{Domain, Error, Transform};

use crate::oracle::Fault;
use crate::oracle::view::{Region, View};

pub fn fault(error: &Error) -> Fault {
    match error {
        Error::InvalidArgument { .. } => Fault::InvalidArgument,
        Error::OutOfBounds { .. } => Fault::OutOfBounds,
        Error::ShapeMismatch { .. } => Fault::ShapeMismatch,
        Error::Overflow { .. } => Fault::Overflow,
        Error::Limit { .. } => Fault::Limit,
        Error::Parse { .. } => Fault::Parse,
        Error::Unsupported { .. } => Fault::Unsupported,
        _ => panic!("{error}"),
    }
}

pub fn region_of(domain: &Domain) -> Region {
    Region { origin: domain.origin().to_vec(), shape: domain.shape().to_vec() }
}

/// Where a transform says that each of its cells goes.
pub fn view_of(transform: &Transform) -> View {
    let domain = region_of(transform.domain());
    let cells = domain.points().map(|point| transform.apply(&point).unwrap()).collect();
    View { domain, cells }
}
