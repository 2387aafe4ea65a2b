//! What one copy shows on its template's nodes.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Bounds, Region};

use super::stencil::Stencil;
use crate::cut::warp::Warp;
use crate::survey::Survey;

/// The change of colour from one node to the next, along x and along y.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Slope(pub Vec3A, pub Vec3A);

impl Slope {
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        (self.0 * other.0 + self.1 * other.1).element_sum()
    }

    #[inline]
    pub fn energy(self) -> f32 {
        self.dot(self)
    }

    /// The change of colour along `direction`.
    #[inline]
    pub fn along(self, direction: Vec2) -> Vec3A {
        self.0 * direction.x + self.1 * direction.y
    }

    /// `direction` at twice its angle, which has no sign, and as long as the energy along it.
    pub fn doubled(self) -> Vec2 {
        Vec2::new(self.0.length_squared() - self.1.length_squared(), 2.0 * self.0.dot(self.1))
    }

    /// The direction, up to sign, in which the colour changes most.
    pub fn direction(self) -> Vec2 {
        let doubled = self.doubled();
        (doubled + Vec2::X * doubled.length()).normalize_or(Vec2::Y)
    }

    /// About unit length where the energy is well over `softness`, and about zero well under it.
    #[inline]
    pub fn softened(self, softness: f32) -> Self {
        self * (self.energy() + softness).sqrt().recip()
    }
}

impl std::ops::Add for Slope {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl std::ops::Mul<f32> for Slope {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

/// A picture resampled into a set's frame.
pub struct Look {
    /// Opponent colours, by node.
    pub colours: Vec<Vec3A>,
    pub slopes: Vec<Slope>,
    /// Whether the picture shows each node.
    pub shown: Vec<bool>,
    /// The mean colour of the inner nodes.
    pub colour: Vec3A,
    /// The mean energy of the covered nodes' slopes.
    pub energy: f32,
    /// The energy of their curvature over that of their slopes: about 1 for detail as fine as the nodes.
    pub detail: f32,
    /// The energy of the slopes on the picture's flat ground.
    pub noise: f32,
    /// The picture's pixels between nodes.
    pub step: f32,
}

impl Look {
    pub fn new(stencil: &Stencil, warp: &Warp, survey: &Survey) -> Self {
        let grid = &stencil.grid;
        let picture = survey.pyramid;
        let step = warp.local(Region::disc(stencil.centre, grid.step)).tail.radius();
        let points = warp.picture_from_grid(grid);
        let corners = grid.bounds().corners().map(|corner| warp.picture_from_frame(corner));
        let shown: Vec<bool> = if picture.shows_all(Bounds::of(corners)) {
            vec![true; points.len()]
        } else {
            points.iter().map(|&point| picture.shows(point)).collect()
        };
        let colours = picture.level(step).shades(&points);
        let slopes = slopes(&colours, grid.width);
        let (mut colour, mut inner) = (Vec3A::ZERO, 0.0_f32);
        for &k in stencil.inner.iter().filter(|&&k| shown[k]) {
            colour += colours[k];
            inner += 1.0;
        }
        let (mut energy, mut curvature, mut covered) = (Vec3A::ZERO, Vec3A::ZERO, 0.0_f32);
        for &k in stencil.covered.iter().filter(|&&k| shown[k]) {
            let bend = colours[k - 1] + colours[k + 1] + colours[k - grid.width] + colours[k + grid.width]
                - 4.0 * colours[k];
            energy += slopes[k].0 * slopes[k].0 + slopes[k].1 * slopes[k].1;
            curvature += bend * bend;
            covered += 1.0;
        }
        Self {
            colours,
            slopes,
            shown,
            colour: colour / inner.max(1.0),
            energy: energy.element_sum() / covered.max(1.0),
            detail: curvature.element_sum() / energy.element_sum().max(1.0),
            noise: survey.grain(step).noise,
            step,
        }
    }
}

/// Central differences; those of the outermost nodes mean nothing, and are never read.
fn slopes(colours: &[Vec3A], width: usize) -> Vec<Slope> {
    let mut slopes = Vec::with_capacity(colours.len());
    slopes.resize(width, Slope::default());
    let along = colours[width - 1..].iter().zip(&colours[width + 1..]);
    let down = colours.iter().zip(&colours[2 * width..]);
    slopes.extend(
        along.zip(down).map(|((left, right), (above, below))| Slope(right - left, below - above) * 0.5),
    );
    slopes.resize(colours.len(), Slope::default());
    slopes
}
