// zarrplan for C++17: which chunks does a selection touch, and which cells of each?
//
// zarrplan.h documents the behaviour; this header adds ownership, exceptions and ranges.
//
// Grids, layouts, transforms, partitions, tables, rows, columns, copiers and shards are immutable
// values. They are cheap to copy, may be shared between threads, and keep alive whatever they
// need, so each may outlive the object that it came from. Span and Buffer only pass arguments.
// A failure throws zarrplan::Error.
#ifndef ZARRPLAN_HPP
#define ZARRPLAN_HPP

#include "zarrplan/copier.hpp"
#include "zarrplan/error.hpp"
#include "zarrplan/grid.hpp"
#include "zarrplan/layout.hpp"
#include "zarrplan/partition.hpp"
#include "zarrplan/projection.hpp"
#include "zarrplan/rows.hpp"
#include "zarrplan/selector.hpp"
#include "zarrplan/shard.hpp"
#include "zarrplan/span.hpp"
#include "zarrplan/transform.hpp"

#endif  // ZARRPLAN_HPP
