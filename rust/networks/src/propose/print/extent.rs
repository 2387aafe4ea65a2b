//! How far an object reaches beyond its matches.
//!
//! Of two real bottles only the labels match in detail. But a blurred strip across their shoulders
//! rises and falls alike on both, which a strip of background or of shelf rail does not. So each
//! side of the matches' rectangle moves outward for as long as the strips that it crosses agree.
//! Only copies that stand side by side are treated so: they are upright, and lit alike.

use glam::{FloatExt, Vec2, Vec3A};
use objnet_geometry::{Bounds, Homography, Hull, median};
use objnet_imaging::{Plane, Pyramid};

use super::claims::Claims;
use super::link::Link;
use super::rails::Bands;
use crate::Context;
use crate::cut::warp::Warp;

/// Copies stand side by side if their shift is at most this many sizes of their matches: on an exact
/// link, and on a loose one, which matches less of its object.
const MAX_APART: f32 = 3.0;
const LOOSE_MAX_APART: f32 = 5.0;
/// Strips across the matches, by their size.
const STRIPS_ACROSS: f32 = 14.0;
/// The farthest that a side moves, in sizes of the matches: across the shift, and along it.
const MAX_REACH_ACROSS: f32 = 2.0;
const MAX_REACH_ALONG: f32 = 0.6;
/// A strip overhangs the rectangle by this many sizes at each end, to take in the outline.
const OVERHANG: f32 = 0.25;
/// The deviation along a strip, in levels, below which it is flat and says nothing.
const FLAT_DEVIATION: f32 = 8.0;
/// A strip gains by how far its agreement exceeds this share of that among the matches,
/// on an exact link and on a loose one.
const AGREEMENT_SHARE: f32 = 0.35;
const LOOSE_AGREEMENT_SHARE: f32 = 0.15;
/// It must also exceed this share of its agreement half a shift away.
const ANYWHERE_SHARE: f32 = 0.8;
/// A side stops once it has lost this much of its best total gain: a few poor strips.
const MAX_LOSS: f32 = 1.2;
/// And moves only for this much gain, which chance seldom gives.
const MIN_GAIN: f32 = 0.5;
/// How far parallax may slide a strip against the last one, in strip widths.
const DRIFT: f32 = 2.5;
/// The fewest places on a strip that both copies must show.
const MIN_SHOWN: usize = 5;
/// The object lies within this share of its shift from the middle of its matches.
const MAX_ALONG: f32 = 0.5;
/// The blur under which a strip is sampled, in strip widths.
const STRIP_BLUR: f32 = 0.7;
/// The agreement among the matches is taken as at least this, so that a strip must always show some.
const MIN_USUAL_AGREEMENT: f32 = 0.5;

/// The convex area, in the head's picture, over which the two ends of `link` look alike.
pub fn extent(link: &Link, claims: &Claims, context: Context) -> Option<Hull> {
    let reach = MAX_APART.lerp(LOOSE_MAX_APART, link.looseness()) * link.ends[0].size();
    let Some(shift) = link.shift.filter(|shift| shift.length() <= reach) else {
        return Some(link.ends[0].hull.clone());
    };
    let strips = Strips::new(link, shift, claims, context)?;
    let corners = link.ends[0].hull.corners();
    let mut reached = strips.core;
    let mut points = corners.to_vec();
    for axis in strips.axes_in_order() {
        let needed =
            AGREEMENT_SHARE.lerp(LOOSE_AGREEMENT_SHARE, strips.looseness) * strips.usual_agreement(axis);
        for direction in [-1.0, 1.0] {
            if let Some(place) = strips.push(reached, axis, direction, needed) {
                let ends = [reached.min, reached.max].map(|corner| with(corner, axis, place));
                points.extend(ends);
                reached = Bounds::of(ends.into_iter().chain([reached.min, reached.max]));
            }
        }
    }
    Some(Hull::of(points))
}

fn with(mut point: Vec2, axis: usize, value: f32) -> Vec2 {
    point[axis] = value;
    point
}

/// Both ends of a link, blurred.
struct Strips<'a> {
    link: &'a Link,
    claims: &'a Claims,
    tail_from_head: Homography,
    planes: [&'a Plane; 2],
    pictures: [&'a Pyramid; 2],
    bands: Bands,
    /// What brings the tail to the head's light.
    gain: Vec3A,
    core: Bounds,
    middle: Vec2,
    looseness: f32,
    shift: Vec2,
    size: f32,
    width: f32,
}

impl<'a> Strips<'a> {
    fn new(link: &'a Link, shift: Vec2, claims: &'a Claims, context: Context<'a>) -> Option<Self> {
        let size = link.ends[0].size();
        let pictures = link.pictures.map(|number| context.pictures[number]);
        let planes =
            [0, 1].map(|end| pictures[end].level(STRIP_BLUR * link.ends[end].size() / STRIPS_ACROSS));
        let light = |end: usize| link.matches.iter().map(|member| member.colours[end] + 1.0).sum::<Vec3A>();
        Some(Self {
            link,
            claims,
            tail_from_head: Warp::fit_plane(&link.matches)?,
            planes,
            pictures,
            bands: Bands::new(link, shift),
            gain: light(0) / light(1),
            core: link.ends[0].hull.bounds(),
            middle: link.ends[0].centroid(),
            looseness: link.looseness(),
            shift,
            size,
            width: size / STRIPS_ACROSS,
        })
    }

    /// Across the shift first: along it, the neighbour leaves little room.
    fn axes_in_order(&self) -> [usize; 2] {
        let shift = self.shift.abs();
        if shift.x > shift.y { [1, 0] } else { [0, 1] }
    }

    fn usual_agreement(&self, axis: usize) -> f32 {
        let core = self.core;
        let places = [0.2, 0.35, 0.5, 0.65, 0.8].map(|part| core.min.lerp(core.max, part)[axis]);
        median(places.into_iter().filter_map(|place| self.agreement(core, axis, place, Vec2::ZERO)))
            .unwrap_or(1.0)
            .max(MIN_USUAL_AGREEMENT)
    }

    /// Where one side of `rectangle` should move to, if anywhere.
    fn push(&self, rectangle: Bounds, axis: usize, direction: f32, needed: f32) -> Option<f32> {
        let mut place = if direction < 0.0 { rectangle.min[axis] } else { rectangle.max[axis] };
        let mut slide = 0.0;
        let mut total = 0.0;
        let mut best_total = 0.0;
        let mut best_place = place;
        let is_along = axis == self.axes_in_order()[1];
        let reach = if is_along { MAX_REACH_ALONG } else { MAX_REACH_ACROSS };
        for _ in 0..(reach * STRIPS_ACROSS) as usize {
            place += direction * self.width;
            let slides =
                [0.0, -0.5, 0.5, -1.0, 1.0].map(|part| slide + part * DRIFT * self.looseness * self.width);
            let tried = slides.into_iter().filter_map(|slide| {
                Some((self.agreement(rectangle, axis, place, with(Vec2::ZERO, 1 - axis, slide))?, slide))
            });
            let Some((agreement, best_slide)) = tried.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            if self.bands.has_rail_at(with(rectangle.centre(), axis, place), self.pictures[0]) {
                break;
            }
            // Along the shift, a horizon or a rail agrees wherever the strip is put.
            let anywhere =
                if is_along { self.agreement(rectangle, axis, place, -0.5 * self.shift) } else { None };
            total = total + agreement.max(0.0) - needed.max(ANYWHERE_SHARE * anywhere.unwrap_or(0.0));
            slide = best_slide;
            if total > best_total {
                best_total = total;
                best_place = place;
            } else if total < best_total - MAX_LOSS {
                break;
            }
        }
        (best_total >= MIN_GAIN).then_some(best_place)
    }

    /// The share of one strip's variation that the other copy explains: at most 1, and 0 if flat.
    fn agreement(&self, rectangle: Bounds, axis: usize, place: f32, slide: Vec2) -> Option<f32> {
        let span = rectangle.padded(OVERHANG * self.size);
        let along = 1 - axis;
        if !self.is_open(with(rectangle.centre(), axis, place)) {
            return None;
        }
        let steps = 0..=(span.size()[along] / self.width) as usize;
        let points =
            steps.map(|step| with(Vec2::splat(place), along, span.min[along] + step as f32 * self.width));

        let pairs: Vec<[Vec3A; 2]> = points.filter_map(|point| self.colours(point, slide)).collect();
        if pairs.len() < MIN_SHOWN {
            return None;
        }
        let count = pairs.len() as f32;
        let variance = |side: usize| {
            let mean = pairs.iter().map(|pair| pair[side]).sum::<Vec3A>() / count;
            pairs.iter().map(|pair| pair[side].distance_squared(mean)).sum::<f32>() / count
        };
        let error = pairs.iter().map(|[head, tail]| head.distance_squared(*tail)).sum::<f32>() / count;
        let variation = variance(0) + variance(1);
        Some((variation - error) / (variation + 6.0 * FLAT_DEVIATION * FLAT_DEVIATION))
    }

    /// The tail's point for `head`. Beyond the matches, a shift is trusted more than their fit.
    fn carry(&self, head: Vec2) -> Vec2 {
        let near = head.clamp(self.core.min, self.core.max);
        self.tail_from_head.apply(near)
            + (head - near) * (self.link.ends[1].radius / self.link.ends[0].radius)
    }

    fn colours(&self, head: Vec2, slide: Vec2) -> Option<[Vec3A; 2]> {
        let tail = self.carry(head + slide);
        (self.pictures[0].shows(head) && self.pictures[1].shows(tail))
            .then(|| [self.planes[0].colour(head), self.planes[1].colour(tail) * self.gain])
    }

    /// Whether the object could reach `head`: short of every seam, neighbour and other copy.
    fn is_open(&self, head: Vec2) -> bool {
        let ends = [head, self.carry(head)];
        self.link.seams.iter().all(|seam| seam.beyond(head) <= 0.0)
            && (head - self.middle).dot(self.shift).abs() <= MAX_ALONG * self.shift.length_squared()
            && (0..2).all(|end| self.claims.owner(self.link.pictures[end], ends[end]).is_none())
    }
}
