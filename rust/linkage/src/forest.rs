//! Disjoint sets.

/// A partition of `0..n`. Joins by size keep every tree O(log n) deep.
#[derive(Clone, Debug)]
pub struct Forest {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl Forest {
    /// `items` sets of one.
    pub fn new(items: usize) -> Self {
        Self { parents: (0..items).collect(), sizes: vec![1; items] }
    }

    /// The item that stands for the set of `item`, until the next join.
    pub fn root(&self, mut item: usize) -> usize {
        while self.parents[item] != item {
            item = self.parents[item];
        }
        item
    }

    /// Unites the sets of `a` and `b`.
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            let (small, large) = if self.sizes[a] < self.sizes[b] { (a, b) } else { (b, a) };
            self.parents[small] = large;
            self.sizes[large] += self.sizes[small];
        }
    }

    /// Each item's set, numbered from 0 in order of first appearance.
    pub fn labels(&self) -> Vec<usize> {
        let mut label_of_root = vec![None; self.parents.len()];
        let mut unused = 0..;
        let label = |item| *label_of_root[self.root(item)].get_or_insert_with(|| unused.next().unwrap_or(0));
        (0..self.parents.len()).map(label).collect()
    }

    /// The items of each set, in the order of `labels`.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (item, label) in self.labels().into_iter().enumerate() {
            groups.resize_with(groups.len().max(label + 1), Vec::new);
            groups[label].push(item);
        }
        groups
    }
}
