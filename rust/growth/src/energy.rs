//! The energy of a cluster, kept up to date as matches come and go.
//!
//! The negative log posterior is a sum over clusters, and within a cluster over its matches:
//!
//! `E = Σ_m [ d_g(m) + λ_p d_p(m)² − 1 − t(m) / 3 ]`
//!
//! `d_g(m)` is the mean distance, on the unit disc of `m`, between where its head and its tail put
//! each Delaunay neighbour. `t(m)` counts the triangles at `m`, so the last two terms sum to the
//! paper's reward `−N − |Δ|`. A move changes only the terms of the vertices next to it.
//!
//! Long edges, and their triangles, are left out: they span the hull's concavities, where they
//! would earn reward for nothing and carry large errors on bent objects.

use glam::{Affine2, Vec2};
use objnet_geometry::{Region, RegionMatch, Triangulation};
use rustc_hash::FxHashMap;

use crate::Match;

/// The longest edge that counts, in head radii: just over the farthest expansion.
const MAX_EDGE: f32 = 4.5;

/// A match, with what its term of the energy needs.
#[derive(Clone, Debug)]
struct Node {
    centres: [Vec2; 2],
    /// The paper's `T^H` and `T^T`.
    unit_from_picture: [Affine2; 2],
    radius: f32,
    photometric: f32,
    term: f32,
}

impl Node {
    fn reaches(&self, other: &Self) -> bool {
        let limit = 0.5 * MAX_EDGE * (self.radius + other.radius);
        self.centres[0].distance_squared(other.centres[0]) <= limit * limit
    }

    fn error_on(&self, other: &Self) -> f32 {
        let [head, tail] =
            [0, 1].map(|side| self.unit_from_picture[side].transform_point2(other.centres[side]));
        head.distance(tail)
    }
}

/// A set of matches, triangulated on their head centres.
#[derive(Clone, Debug)]
pub struct Cluster {
    matches: Vec<Match>,
    nodes: Vec<Node>,
    mesh: Triangulation,
    vertex_at: FxHashMap<[u32; 2], usize>,
    photometric_weight: f32,
    energy: f64,
}

impl Cluster {
    /// A cluster of `matches`, whatever their energy; of two with one head centre, the first.
    pub fn of(matches: impl IntoIterator<Item = Match>, photometric_weight: f32) -> Self {
        let (mesh, vertex_at) = Default::default();
        let mut cluster =
            Self { matches: vec![], nodes: vec![], mesh, vertex_at, photometric_weight, energy: 0.0 };
        for member in matches {
            cluster.insert(member, None);
        }
        cluster
    }

    /// The members, numbered as the vertices are.
    pub fn matches(&self) -> &[Match] {
        &self.matches
    }

    /// The members, each with its `d_g`; those sum to the geometric energy.
    pub fn measured(&self) -> Vec<Match> {
        let measure =
            |(vertex, member): (usize, &Match)| Match { deformation: self.surroundings(vertex).0, ..*member };
        self.matches.iter().enumerate().map(measure).collect()
    }

    /// The running energy.
    pub fn energy(&self) -> f64 {
        self.energy
    }

    /// `λ_p`.
    pub fn photometric_weight(&self) -> f32 {
        self.photometric_weight
    }

    /// The member whose head centre is exactly `centre`.
    pub fn vertex_at(&self, centre: Vec2) -> Option<usize> {
        self.vertex_at.get(&key(centre)).copied()
    }

    /// Adds `member` if that lowers the energy, and returns its number. `near` is a close member.
    pub fn expand(&mut self, member: Match, near: Option<usize>) -> Option<usize> {
        let before = self.energy;
        let vertex = self.insert(member, near)?;
        if self.energy < before {
            return Some(vertex);
        }
        self.swap_remove(vertex);
        None
    }

    /// Adds `member` at any cost, unless its head centre is taken or out of range.
    pub fn insert(&mut self, member: Match, near: Option<usize>) -> Option<usize> {
        let RegionMatch { head, tail } = member.regions;
        let vertex = self.mesh.insert(head.centre, near)?;
        self.nodes.push(Node {
            centres: [head.centre, tail.centre],
            unit_from_picture: [head, tail].map(unit_from_picture),
            radius: head.radius(),
            photometric: self.photometric_weight * member.dissimilarity.powi(2),
            term: 0.0,
        });
        self.matches.push(member);
        self.vertex_at.insert(key(head.centre), vertex);
        for changed in self.neighbours(vertex).into_iter().chain([vertex]) {
            self.reprice(changed);
        }
        Some(vertex)
    }

    /// Takes a member out; the last one takes its number.
    ///
    /// The triangulation depends on its points alone, so this exactly undoes an `insert`.
    pub fn swap_remove(&mut self, vertex: usize) -> Match {
        let neighbours = self.neighbours(vertex);
        let last = self.nodes.len() - 1;
        self.vertex_at.insert(key(self.nodes[last].centres[0]), vertex);
        self.vertex_at.remove(&key(self.nodes[vertex].centres[0]));
        self.mesh.swap_remove(vertex);
        self.energy -= f64::from(self.nodes.swap_remove(vertex).term);
        for neighbour in neighbours {
            self.reprice(if neighbour == last { vertex } else { neighbour });
        }
        self.matches.swap_remove(vertex)
    }

    /// The triangles that earn reward.
    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        let reaches = |a: usize, b: usize| self.nodes[a].reaches(&self.nodes[b]);
        self.mesh.triangles().filter(move |&[a, b, c]| reaches(a, b) && reaches(b, c) && reaches(c, a))
    }

    fn neighbours(&self, vertex: usize) -> Vec<usize> {
        self.mesh.fan(vertex).map(|(neighbour, _)| neighbour).collect()
    }

    /// `d_g` and the number of triangles at `vertex`.
    fn surroundings(&self, vertex: usize) -> (f32, u32) {
        let node = &self.nodes[vertex];
        let (mut error, mut neighbours, mut triangles) = (0.0, 0_u32, 0);
        for (neighbour, corner) in self.mesh.fan(vertex) {
            let neighbour = &self.nodes[neighbour];
            if node.reaches(neighbour) {
                error += node.error_on(neighbour);
                neighbours += 1;
                let corner = corner.map(|corner| &self.nodes[corner]);
                triangles +=
                    u32::from(corner.is_some_and(|corner| corner.reaches(node) && corner.reaches(neighbour)));
            }
        }
        (error / neighbours.max(1) as f32, triangles)
    }

    fn reprice(&mut self, vertex: usize) {
        let (deformation, triangles) = self.surroundings(vertex);
        let node = &mut self.nodes[vertex];
        let term = deformation + node.photometric - 1.0 - triangles as f32 / 3.0;
        self.energy += f64::from(term) - f64::from(node.term);
        node.term = term;
    }
}

fn unit_from_picture(region: Region) -> Affine2 {
    Affine2::from_mat2_translation(region.shape, region.centre).inverse()
}

fn key(centre: Vec2) -> [u32; 2] {
    centre.to_array().map(f32::to_bits)
}
