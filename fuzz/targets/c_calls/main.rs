//! Bytes as a sequence of C calls. tests/model/c_calls.rs shows that they reach every function.

#![no_main]

mod host;

use zarrplan_fuzz::oracle;

libfuzzer_sys::fuzz_target!(|input: &[u8]| host::run(input));
