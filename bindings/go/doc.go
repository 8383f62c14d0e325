// Package zarrplan reads and writes Zarr arrays. It binds the zarrplan C library, which has the
// stores, the codecs and the threads.
//
// [Open] finds an array in a [Store], such as [Dir], [At], [FS] or a [MemoryStore], and [Create]
// makes one. [Read] and [Write] move a selection of it to and from a slice. [List] and [Attribute]
// explore a group.
//
// # Planning alone
//
// A program with its own storage, codecs and scheduling can use the layer below, which tells
// which chunks a selection touches, which cells of each, and where they land.
// A [Layout] reads Zarr metadata and gives a [Grid] and chunk keys. Selecting on the grid, directly
// or through a [Transform], gives a [Partition], with one [Row] for each touched chunk. With a
// [Copier], [Gather] and [Scatter] move a row's cells between a decoded chunk and the request,
// which is the result of the selection. A [Shard] splits a row into inner chunks.
//
// # Memory and goroutines
//
// The types with a Close method may be used by several goroutines at once, and may
// be closed in any order. Close frees the library's memory, once the calls in progress have
// returned; later calls fail with [ErrClosed]. Closing twice does nothing, and a finalizer closes
// what was left open. Every slice that this package returns is Go memory that the caller owns, and
// the library keeps no slice after a call.
//
// # Linking
//
// The library is found by pkg-config. On Linux it is linked statically, unless the build has the
// tag zarrplan_shared.
package zarrplan
