//! The shape of a template: its outline, and the grid of nodes on which copies are compared.
//!
//! Every object has about as many nodes, so no measure hangs on its size in pixels.

use glam::Vec2;
use objnet_geometry::{Hull, Polygon, Raster};

/// Corners of an outline.
pub const RIM_POINTS: usize = 48;
/// Nodes across an object.
const NODES_ACROSS: f32 = 15.0;
/// And the most along its box's diagonal, which bounds the cost of a thin, bent one.
const MAX_DIAGONAL: f32 = 36.0;
/// The fewest pixels between nodes: closer ones would repeat each other.
const MIN_STEP: f32 = 0.9;
/// The fewest pixels across an object: below that, the blur makes all specks alike.
const MIN_SIZE: f32 = 7.0;
/// Nodes beyond the outline's box: room for the rim to move, and for a gradient there.
const MARGIN: f32 = 3.7;
/// Nodes from the outline to the ring on which spill is measured, which is clear of the rim's own edge.
const OUTER_OFFSET: f32 = 2.6;

/// An outline in a set's frame, on a grid.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Stencil {
    /// `RIM_POINTS` evenly spaced corners.
    pub outline: Polygon,
    /// The outward normal at each.
    pub normals: Vec<Vec2>,
    /// Whether each node is inside.
    pub grid: Raster<bool>,
    /// The nodes that show only the object.
    pub inner: Vec<usize>,
    /// Those, and then the nodes on either side of its rim.
    pub covered: Vec<usize>,
    /// The nodes two or three beyond the rim.
    pub outer: Vec<usize>,
    /// The outline's centroid.
    pub centre: Vec2,
    /// The side of a square of equal area.
    pub size: f32,
    /// Its length over its width.
    pub elongation: f32,
    /// The share of its hull that it fills.
    pub solidity: f32,
}

impl Stencil {
    /// `None` if `outline` is too small.
    pub fn new(outline: &Polygon) -> Option<Self> {
        let size = outline.area().sqrt();
        let diagonal = outline.bounds().size().length();
        Self::with_step(outline, (size / NODES_ACROSS).max(diagonal / MAX_DIAGONAL).max(MIN_STEP))
    }

    /// As `new`, with nodes `step` pixels apart.
    pub fn with_step(outline: &Polygon, step: f32) -> Option<Self> {
        if !(MIN_SIZE..f32::MAX).contains(&outline.area().sqrt()) {
            return None;
        }
        let outline = outline.resampled(RIM_POINTS);
        let size = outline.area().sqrt();
        let bounds = outline.bounds();
        let grid = outline.fill(&Raster::covering(bounds.padded(MARGIN * step), step, ()));
        let inside_near = |node: usize| grid.neighbours(node).filter(|&other| grid.values[other]).count();
        let touched = (0..grid.values.len()).filter(|&node| grid.values[node] || inside_near(node) > 0);
        let (mut inner, mut rim): (Vec<_>, Vec<_>) = touched.partition(|&node| inside_near(node) == 4);
        // A thin object has almost no node with all four neighbours inside, so any node inside counts.
        if inner.len() < rim.len() / 8 {
            (inner, rim) = inner.into_iter().chain(rim).partition(|&node| grid.values[node]);
        }
        if inner.is_empty() || rim.is_empty() {
            return None;
        }
        let beyond = outline
            .corners()
            .iter()
            .zip(outline.normals())
            .map(|(corner, normal)| corner + normal * OUTER_OFFSET * step);
        let mut outer: Vec<usize> = beyond
            .filter_map(|point| grid.index(point))
            .filter(|&node| !grid.values[node] && inside_near(node) == 0)
            .collect();
        outer.sort_unstable();
        outer.dedup();
        let normals = outline.normals().collect();
        let ellipse = outline.ellipse();
        let solidity = size * size / Hull::of(outline.corners().iter().copied()).area();
        let centre = ellipse.centre;
        let elongation = ellipse.elongation();
        Some(Self {
            covered: [&inner[..], &rim].concat(),
            outline,
            normals,
            grid,
            inner,
            outer,
            centre,
            size,
            elongation,
            solidity,
        })
    }

    /// Nodes across a square of equal area.
    pub fn nodes_across(&self) -> f32 {
        self.size / self.grid.step
    }

    /// `count` inner nodes, spread evenly.
    pub fn spread_nodes(&self, count: usize) -> impl Iterator<Item = usize> {
        (0..count).map(move |k| self.inner[(2 * k + 1) * self.inner.len() / (2 * count)])
    }

    /// The places of `spread_nodes`.
    pub fn spread(&self, count: usize) -> impl Iterator<Item = Vec2> {
        self.spread_nodes(count).map(|node| self.grid.position(node))
    }

    /// The outline with each corner moved outward by so many nodes.
    pub fn moved(&self, offsets: &[f32; RIM_POINTS]) -> Polygon {
        let corners = self.outline.corners().iter().zip(&self.normals).zip(offsets);
        Polygon::new(corners.map(|((corner, normal), offset)| corner + normal * offset * self.grid.step))
    }
}
