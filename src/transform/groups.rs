//! Storage axes that read a common request axis, and so must be resolved together.

use super::Transform;
use crate::kernel::{Dims, sort_axes};

/// A set of axes, which iterates in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AxisSet(u64);

impl AxisSet {
    pub fn only(axis: usize) -> Self {
        Self(1 << axis)
    }

    /// The axes of `shape` whose extent is above 1.
    #[inline]
    pub fn long_in(shape: &[i64]) -> Self {
        (0..shape.len()).filter(|&axis| shape[axis] > 1).collect()
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// The lowest axis of a set that has one.
    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> Members {
        Members(self.0)
    }

    /// `shape` with extent 1 on every axis outside the set.
    #[inline(never)]
    pub fn keep(self, shape: &[i64]) -> Dims<i64> {
        shape.iter().enumerate().map(|(a, &n)| if self.contains(a) { n } else { 1 }).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Members(u64);

impl Iterator for Members {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let axis = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(axis as usize)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.count_ones() as usize, Some(self.0.count_ones() as usize))
    }
}

impl ExactSizeIterator for Members {}

impl FromIterator<usize> for AxisSet {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> Self {
        axes.into_iter().map(Self::only).fold(Self::default(), Self::union)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    pub storage: AxisSet,
    pub request: AxisSet,
}

impl Group {
    pub fn is_joint(self) -> bool {
        self.storage.count() > 1 || self.request.count() > 1
    }
}

impl Transform {
    /// The groups in table order: joint ones last, and otherwise by first storage axis.
    pub(crate) fn groups(&self) -> Dims<Group> {
        let mut groups = Dims::<Group>::new();
        for (axis, map) in self.maps.iter().enumerate() {
            let mut group = Group { storage: AxisSet::only(axis), request: map.request_axes() };
            groups.retain(|other| {
                let apart = other.request.0 & group.request.0 == 0;
                if !apart {
                    group.storage = group.storage.union(other.storage);
                    group.request = group.request.union(other.request);
                }
                apart
            });
            groups.push(group);
        }
        sort_axes(&mut groups, |group| (group.is_joint(), group.storage.first()));
        groups
    }
}
