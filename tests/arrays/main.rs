//! Arrays in stores, through the Rust interface. They are one program, since each costs a link.

#![cfg(feature = "arrays")]

mod appends;
mod caching;
mod copies;
mod failures;
mod fixture;
#[cfg(feature = "http")]
mod http;
mod mortal;
mod nodes;
mod round_trips;
#[cfg(feature = "http")]
mod server;
mod stores;
mod threads;
mod types;
mod zips;
