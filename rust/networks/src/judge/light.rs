//! The model of light: how far one object's colour may move from copy to copy.
//!
//! A colour is taken as its log lightness and its chroma over its lightness, which shade leaves
//! alone. Glare washes the chroma out toward grey, so it may shrink more freely than it may turn.

use glam::{Vec2, Vec3A};
use objnet_geometry::{median, share};

/// Levels added to the lightness, so that noise in the dark is no colour.
const DARK_OFFSET: f32 = 30.0;
/// The usual change of log lightness between copies.
const SHADE: f32 = 0.3;
/// The usual change of chroma: on grey, and more by these shares of itself, along it and across it.
const TINT: f32 = 0.04;
const WASH: f32 = 0.22;
const TURN: f32 = 0.1;

/// The most that the white balance moves every chroma.
const MAX_BALANCE: f32 = 0.2;
/// Two colours clash from this many usual changes on.
const CLASH: f32 = 3.0;

/// The distance between two opponent colours, in usual changes of light.
pub fn colour_distance(a: Vec3A, b: Vec3A) -> f32 {
    let shade = gain(a, b).ln() / SHADE;
    (shade * shade + chroma_distance_squared(a, b)).sqrt()
}

/// As `colour_distance`, squared, and whatever their lightness.
#[inline]
pub fn chroma_distance_squared(a: Vec3A, b: Vec3A) -> f32 {
    between(chroma(a), chroma(b))
}

/// The share of `pairs`, each one place on two copies, whose colours no change of light explains.
/// One tint of the light is forgiven them all.
pub fn clashing(pairs: &[[Vec3A; 2]]) -> f32 {
    let changes = || pairs.iter().map(|&[a, b]| chroma(b) - chroma(a));
    let tint = Vec2::from([0, 1].map(|axis| median(changes().map(|change| change[axis])).unwrap_or(0.0)));
    let tint = tint.clamp_length_max(MAX_BALANCE);
    share(pairs, |&[a, b]| between(chroma(a) + tint, chroma(b)) > CLASH * CLASH)
}

#[inline]
fn between(a: Vec2, b: Vec2) -> f32 {
    let change = a - b;
    let saturation = 0.5 * (a + b).length();
    let along = change.dot(a + b).powi(2) / (4.0 * saturation * saturation + f32::EPSILON);
    let across = change.length_squared() - along;
    (along / (TINT + WASH * saturation).powi(2) + across / (TINT + TURN * saturation).powi(2)).max(0.0)
}

/// The median of each band; zero if there are no colours.
pub(crate) fn median_colour(colours: impl Iterator<Item = Vec3A> + Clone) -> Vec3A {
    Vec3A::from_array([0, 1, 2].map(|band| median(colours.clone().map(|colour| colour[band])).unwrap_or(0.0)))
}

/// How much more light fell on `a` than on `b`.
#[inline]
pub fn gain(a: Vec3A, b: Vec3A) -> f32 {
    (a.x + DARK_OFFSET) / (b.x + DARK_OFFSET)
}

#[inline]
fn chroma(colour: Vec3A) -> Vec2 {
    Vec2::new(colour.y, colour.z) / (colour.x + DARK_OFFSET)
}

#[cfg(test)]
mod tests {
    use objnet_imaging::to_opponent;

    use super::*;

    const RED: Vec3A = Vec3A::new(190.0, 50.0, 40.0);
    const GREEN: Vec3A = Vec3A::new(50.0, 160.0, 60.0);

    #[test]
    fn shade_and_glare_are_nearer_than_another_hue() {
        let to = |rgb: Vec3A| colour_distance(to_opponent(RED), to_opponent(rgb));
        assert!(to(RED * 0.75) < 1.5 && to(RED.lerp(Vec3A::splat(255.0), 0.1)) < 1.5);
        assert!(to(GREEN) > CLASH);
    }

    #[test]
    fn a_tint_on_everything_is_no_clash_and_swapped_colours_are() {
        let warm = Vec3A::new(1.1, 1.0, 0.85);
        assert_eq!(clashing(&[RED, GREEN].map(|rgb| [rgb, rgb * warm].map(to_opponent))), 0.0);
        assert_eq!(clashing(&[[RED, GREEN], [GREEN, RED]].map(|pair| pair.map(to_opponent))), 1.0);
    }
}
