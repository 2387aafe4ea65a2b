//! The minimum cut of a four-connected grid, by Boykov and Kolmogorov's two search trees.
//!
//! It finds the set `S` that maximises `Σ_{k ∈ S} gain(k) − Σ_{edges that leave S} cost`.
//! Capacities are integers, so the result is exact.

use std::collections::VecDeque;

/// Right, down, left and up; `direction ^ 2` is the opposite one.
type Direction = u8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tree {
    Free,
    Source,
    Sink,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parent {
    Terminal,
    Toward(Direction),
    Lost,
}

#[derive(Clone, Copy)]
struct Node {
    /// What can still flow to each neighbour.
    room: [i32; 4],
    /// What can still flow from the source or, if negative, to the sink.
    excess: i32,
    tree: Tree,
    parent: Parent,
    /// The augmentation after which `depth`, its distance from the terminal, was last right.
    checked: u32,
    depth: u32,
}

/// Whether each node is in the smallest best set. `costs[k]` are for the edges right and down from
/// node `k`, and are not negative; those that would leave the grid are ignored.
pub fn best_set(width: usize, gains: &[i32], costs: &[[i32; 2]]) -> Vec<bool> {
    let mut flow = Flow::new(width, gains, costs);
    while let Some(node) = flow.active.pop_front() {
        while let Some((from, direction)) = flow.spread(node) {
            flow.augment(from, direction);
            while let Some(orphan) = flow.orphans.pop_front() {
                flow.adopt(orphan);
            }
        }
    }
    flow.nodes[width..][..gains.len()].iter().map(|node| node.tree == Tree::Source).collect()
}

struct Flow {
    /// With an idle row above and below, so that every real node has four neighbours.
    nodes: Vec<Node>,
    steps: [isize; 4],
    active: VecDeque<usize>,
    orphans: VecDeque<usize>,
    clock: u32,
}

impl Flow {
    fn new(width: usize, gains: &[i32], costs: &[[i32; 2]]) -> Self {
        let idle =
            Node { room: [0; 4], excess: 0, tree: Tree::Free, parent: Parent::Lost, checked: 0, depth: 0 };
        let mut nodes = vec![idle; gains.len() + 2 * width];
        for (row, (gains, costs)) in gains.chunks(width).zip(costs.chunks(width)).enumerate() {
            let has_below = (row + 3) * width < nodes.len();
            for (x, (&gain, &[right, down])) in gains.iter().zip(costs).enumerate() {
                let k = (row + 1) * width + x;
                let (right, down) = (if x + 1 < width { right } else { 0 }, if has_below { down } else { 0 });
                (nodes[k].room[0], nodes[k + 1].room[2]) = (right, right);
                (nodes[k].room[1], nodes[k + width].room[3]) = (down, down);
                if gain != 0 {
                    let tree = if gain > 0 { Tree::Source } else { Tree::Sink };
                    nodes[k] = Node { excess: gain, tree, parent: Parent::Terminal, ..nodes[k] };
                }
            }
        }
        let on_a_front =
            |&k: &usize| [k + 1, k + width, k - 1, k - width].iter().any(|&n| nodes[n].tree != nodes[k].tree);
        let active = (width..width + gains.len()).filter(on_a_front).collect();
        let steps = [1, width as isize, -1, -(width as isize)];
        Self { nodes, steps, active, orphans: VecDeque::new(), clock: 0 }
    }

    fn next(&self, node: usize, direction: Direction) -> usize {
        node.wrapping_add_signed(self.steps[usize::from(direction)])
    }

    /// The edge, as its start and direction, by which `tree` would carry flow between `parent`
    /// and its child in `direction`.
    fn edge(&self, tree: Tree, parent: usize, direction: Direction) -> (usize, Direction) {
        if tree == Tree::Source { (parent, direction) } else { (self.next(parent, direction), direction ^ 2) }
    }

    fn room(&self, (node, direction): (usize, Direction)) -> i32 {
        self.nodes[node].room[usize::from(direction)]
    }

    fn push(&mut self, (node, direction): (usize, Direction), amount: i32) {
        let other = self.next(node, direction);
        self.nodes[node].room[usize::from(direction)] -= amount;
        self.nodes[other].room[usize::from(direction ^ 2)] += amount;
    }

    /// Takes free neighbours into the node's tree, until it meets the other: then that edge.
    fn spread(&mut self, node: usize) -> Option<(usize, Direction)> {
        let Node { tree, checked, depth, .. } = self.nodes[node];
        for direction in (0..4).filter(|_| tree != Tree::Free) {
            let (edge, other) = (self.edge(tree, node, direction), self.next(node, direction));
            if self.room(edge) == 0 || self.nodes[other].tree == tree {
                continue;
            }
            if self.nodes[other].tree != Tree::Free {
                return Some(edge);
            }
            let parent = Parent::Toward(direction ^ 2);
            self.nodes[other] = Node { tree, parent, checked, depth: depth + 1, ..self.nodes[other] };
            self.active.push_back(other);
        }
        None
    }

    /// The node's parent, and the edge that joins them.
    fn climb(&self, node: usize) -> Option<(usize, (usize, Direction))> {
        let Parent::Toward(direction) = self.nodes[node].parent else { return None };
        let parent = self.next(node, direction);
        Some((parent, self.edge(self.nodes[node].tree, parent, direction ^ 2)))
    }

    fn bottleneck(&self, mut node: usize) -> i32 {
        let mut least = i32::MAX;
        while let Some((parent, edge)) = self.climb(node) {
            (least, node) = (least.min(self.room(edge)), parent);
        }
        least.min(self.nodes[node].excess.abs())
    }

    fn augment(&mut self, from: usize, direction: Direction) {
        let ends = [from, self.next(from, direction)];
        let amount = self.room((from, direction)).min(self.bottleneck(ends[0])).min(self.bottleneck(ends[1]));
        self.push((from, direction), amount);
        self.clock += 1;
        for mut node in ends {
            while let Some((parent, edge)) = self.climb(node) {
                self.push(edge, amount);
                if self.room(edge) == 0 {
                    self.orphan(node);
                }
                node = parent;
            }
            self.nodes[node].excess -= amount * self.nodes[node].excess.signum();
            if self.nodes[node].excess == 0 {
                self.orphan(node);
            }
        }
    }

    fn orphan(&mut self, node: usize) {
        self.nodes[node].parent = Parent::Lost;
        self.orphans.push_back(node);
    }

    /// The node's distance from its terminal, if it still has a path there. Marks that path.
    fn rooted_depth(&mut self, start: usize) -> Option<u32> {
        let (mut top, mut depth) = (start, 0);
        while self.nodes[top].checked != self.clock && self.nodes[top].parent != Parent::Terminal {
            (top, depth) = (self.climb(top)?.0, depth + 1);
        }
        depth += if self.nodes[top].parent == Parent::Terminal { 0 } else { self.nodes[top].depth };
        let (mut node, mut left) = (start, depth);
        while node != top {
            (self.nodes[node].checked, self.nodes[node].depth) = (self.clock, left);
            (node, left) = (self.climb(node)?.0, left - 1);
        }
        Some(depth)
    }

    /// Gives an orphan the shallowest parent that can feed it, or else frees it.
    fn adopt(&mut self, orphan: usize) {
        let tree = self.nodes[orphan].tree;
        let feeds = |flow: &Self, direction: Direction| {
            let other = flow.next(orphan, direction);
            flow.nodes[other].tree == tree && flow.room(flow.edge(tree, other, direction ^ 2)) > 0
        };
        let offer = |direction| {
            let depth = feeds(self, direction).then(|| self.rooted_depth(self.next(orphan, direction)))??;
            Some((depth + 1, direction))
        };
        if let Some((depth, direction)) = (0..4).filter_map(offer).min() {
            self.nodes[orphan] =
                Node { parent: Parent::Toward(direction), checked: self.clock, depth, ..self.nodes[orphan] };
            return;
        }
        for direction in 0..4 {
            let other = self.next(orphan, direction);
            if feeds(self, direction) {
                self.active.push_back(other);
            }
            if self.nodes[other].parent == Parent::Toward(direction ^ 2) {
                self.orphan(other);
            }
        }
        self.nodes[orphan].tree = Tree::Free;
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn value(width: usize, gains: &[i32], costs: &[[i32; 2]], chosen: impl Fn(usize) -> bool) -> i32 {
        let term = |k: usize| {
            let right = k % width + 1 < width && chosen(k) != chosen(k + 1);
            let down = k + width < gains.len() && chosen(k) != chosen(k + width);
            i32::from(chosen(k)) * gains[k] - i32::from(right) * costs[k][0] - i32::from(down) * costs[k][1]
        };
        (0..gains.len()).map(term).sum()
    }

    #[test]
    fn the_cut_is_as_good_as_the_best_of_all_subsets() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        for (width, height) in [(4, 3), (3, 4), (1, 9), (9, 1), (2, 6)].into_iter().cycle().take(400) {
            let gains: Vec<i32> = (0..width * height).map(|_| random.random_range(-6..=6)).collect();
            let costs: Vec<[i32; 2]> =
                gains.iter().map(|_| [0; 2].map(|_| random.random_range(0..7))).collect();
            let found = best_set(width, &gains, &costs);
            let best = (0..1_u32 << gains.len())
                .map(|set| value(width, &gains, &costs, |k| set >> k & 1 == 1))
                .max();
            assert_eq!(Some(value(width, &gains, &costs, |k| found[k])), best);
        }
    }
}
