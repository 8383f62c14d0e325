//! Arrays in stores, through the Rust interface. They are one program, since each costs a link.

#![cfg(feature = "arrays")]
