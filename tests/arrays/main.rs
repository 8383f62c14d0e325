//! Arrays in stores, through the Rust interface. They are one program, since each costs a link.

#![cfg(feature = "arrays")]

mod appends;
mod caching;
mod copies;
mod failures;
mod fixture;
mod round_trips;
mod threads;
mod types;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "http")]
mod server;
mod stores;
mod zips;
