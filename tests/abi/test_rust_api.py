"""The check of the Rust interface notices each kind of change, and allows additions."""

import subprocess

import pytest
from rust_api import interface

RELEASED = """
pub const MOST: usize = 1;
#[derive(Clone)] pub struct Grid { size: u8 }
impl Grid { pub fn size(&self, axis: usize) -> u8 { self.size } }
pub struct Run { pub count: i64 }
pub enum Kind { Strided, Joint(u8) }
#[non_exhaustive] pub enum Error { Parse { axis: u8 }, Limit }
pub trait Element { fn widen(self) -> i64; }
pub fn merge<T: Copy>(value: T) {}
"""


def documented(source, folder):
    command = ["rustdoc", "-", "--edition=2024", "--crate-name=sample", "-Awarnings", "-o", folder]
    subprocess.run(command, input=source, text=True, check=True)
    return interface(folder / "sample")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return documented(RELEASED, tmp_path_factory.mktemp("released"))


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ("pub const", "const", "MOST"),
        ("axis: usize", "axis: u32", "fn size"),
        ("&self", "&mut self", "fn size"),
        ("#[derive(Clone)]", "", "Clone for Grid"),
        ("size: u8", "size: u8, start: *const u8", "Send for Grid"),
        ("pub count: i64", "pub count: i64, pub step: i64", "struct Run"),
        ("Strided,", "Strided, Ranges,", "enum Kind"),
        (", Limit", "", "Limit"),
        ("axis: u8", "axis: u16", "axis: u8"),
        ("-> i64;", "-> i64; fn narrow();", "trait Element"),
        ("T: Copy", "T: Copy + Send", "fn merge"),
    ],
)
def test_a_change_is_noticed(old, new, blamed, released, tmp_path):
    lost = released - documented(RELEASED.replace(old, new), tmp_path)
    assert any(blamed in line for line in lost), lost


def test_additions_are_allowed(released, tmp_path):
    source = RELEASED + "impl Grid { pub fn rank() {} } pub struct New;"
    for old, new in [
        ("axis: usize", "number: usize"),
        ("size: u8", "size: u8, rank: u8"),
        ("Limit", "Limit, Overflow"),
        ("-> i64;", "-> i64; fn narrow() {}"),
        ("derive(Clone", "derive(Debug, Clone"),
    ]:
        source = source.replace(old, new)
    assert released < documented(source, tmp_path)
