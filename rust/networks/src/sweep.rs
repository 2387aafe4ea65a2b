//! Looking for a known object where no seed points: a blurred, dim or plain copy has no features.
//!
//! The object is summed up by its colours on three rings, which turning only rotates. Every free
//! place of the picture with about the right hue is compared with them, at every turn.

use std::f32::consts::TAU;

use glam::{Mat2, Vec2, Vec3A};
use objnet_geometry::{Raster, Region, RegionMatch};
use objnet_imaging::Pyramid;

use crate::Context;
use crate::claims::Claims;
use crate::hints::Hint;
use crate::set::Set;

/// The rings' radii, over the outermost's; and that one's, over the size of the matches.
const RINGS: [f32; 3] = [0.35, 0.68, 1.0];
const RADIUS: f32 = 0.4;
/// Places on a ring, and so turns tried.
const TURNS: usize = 12;
/// The step between places tried, and the blur, in radii.
const STEP: f32 = 0.36;
/// The ratio between sizes tried. They span those of the known copies.
const ZOOM_STEP: f32 = 1.3;
/// The most that the bands' shares may differ from the object's, as a Euclidean distance.
const MAX_HUE: f32 = 0.05;
/// Levels added to each band before taking its share, so that the dark has no hue.
const DARK_OFFSET: f32 = 10.0;
/// The least correlation of the rings that is worth aligning.
const MIN_CORRELATION: f32 = 0.6;
/// The places kept in a picture, and more for each known copy there.
const MIN_KEPT: usize = 4;

/// Colours at zero mean and unit length, turn by turn.
type Rings = [[Vec3A; RINGS.len()]; TURNS];

/// The likeliest poses of further copies in the pictures that have one already.
pub fn sweep(set: &Set, taken: &Claims, context: Context) -> Vec<Hint> {
    let frame = &set.copies[0];
    let object = Region::disc(frame.place.centroid(), RADIUS * frame.place.size());
    let mut pictures: Vec<usize> = set.copies.iter().map(|copy| copy.picture).collect();
    pictures.sort_unstable();
    let radii = || set.copies.iter().map(|copy| copy.warp.local(object).tail.radius());
    let (least, most) = (radii().fold(f32::MAX, f32::min), radii().fold(0.0, f32::max));
    let count = ((most / least).ln() / ZOOM_STEP.ln()).round().min(MIN_KEPT as f32);
    let radii: Vec<f32> =
        (0..=count as i32).map(|k| (least * most).sqrt() * ZOOM_STEP.powf(k as f32 - 0.5 * count)).collect();
    let template =
        Template::new(context.pictures[frame.picture], object, context.options.growth.search.mirrored);
    let search = |copies: &[usize]| {
        let (picture, is_free) = (copies[0], |point| taken.owner(copies[0], point).is_none());
        let live = radii.iter().filter(|_| !context.watch.is_cancelled());
        let mut found: Vec<_> =
            live.flat_map(|&radius| template.scan(context.pictures[picture], radius, is_free)).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.truncate(MIN_KEPT + copies.len() / MIN_KEPT);
        found.into_iter().map(move |(_, tail)| Hint { picture, regions: RegionMatch { head: object, tail } })
    };
    pictures.chunk_by(|a, b| a == b).flat_map(search).collect()
}

struct Template {
    /// The rings as they are, and mirrored if that is allowed.
    forms: Vec<Rings>,
    hue: Option<Vec3A>,
    directions: [Vec2; TURNS],
}

impl Template {
    fn new(picture: &Pyramid, object: Region, mirrored: bool) -> Self {
        let directions = std::array::from_fn(|turn| Vec2::from_angle(TAU * turn as f32 / TURNS as f32));
        let plain = rings(picture, object.centre, object.radius(), &directions);
        let forms = [plain, std::array::from_fn(|turn| plain[(TURNS - turn) % TURNS])]
            [..=usize::from(mirrored)]
            .to_vec();
        Self {
            forms,
            hue: (!picture.is_grey()).then(|| hue(picture, object.centre, object.radius())),
            directions,
        }
    }

    /// The poses that correlate better than those beside them, each after its correlation.
    fn scan(&self, picture: &Pyramid, radius: f32, is_free: impl Fn(Vec2) -> bool) -> Vec<(f32, Region)> {
        let grid = Raster::covering(picture.bounds(), STEP * radius.max(objnet_imaging::PATCH_RADIUS), ());
        let is_alike = |centre| {
            self.hue.is_none_or(|ours| {
                picture.is_grey() || ours.distance(hue(picture, centre, radius)) <= MAX_HUE
            })
        };
        let pose =
            |centre| (is_free(centre) && is_alike(centre)).then(|| self.best_pose(picture, centre, radius));
        let poses: Vec<Option<(f32, Region)>> = grid.positions().map(pose).collect();
        let is_peak = |k: usize, ours: f32| {
            ours >= MIN_CORRELATION
                && grid.neighbours(k).filter_map(|n| poses[n]).all(|other| other.0 <= ours)
        };
        (0..poses.len()).filter_map(|k| poses[k].filter(|pose| is_peak(k, pose.0))).collect()
    }

    fn best_pose(&self, picture: &Pyramid, centre: Vec2, radius: f32) -> (f32, Region) {
        let seen = rings(picture, centre, radius, &self.directions);
        let twice = [seen, seen];
        let correlation = |form: usize, turn: usize| {
            let pairs = self.forms[form].iter().zip(&twice.as_flattened()[turn..]);
            let sums = pairs.fold([Vec3A::ZERO; 3], |[a, b, c], (ours, theirs)| {
                [a + ours[0] * theirs[0], b + ours[1] * theirs[1], c + ours[2] * theirs[2]]
            });
            ((sums[0] + sums[1] + sums[2]).element_sum(), form, turn)
        };
        let all = (0..self.forms.len()).flat_map(|form| (0..TURNS).map(move |turn| (form, turn)));
        let (best, form, turn) = all
            .map(|(form, turn)| correlation(form, turn))
            .fold((0.0, 0, 0), |a, b| if b.0 > a.0 { b } else { a });
        let axis = self.directions[turn] * radius;
        let region = Region { shape: Mat2::from_cols(axis, axis.perp()), centre };
        (best, if form == 1 { region.mirrored() } else { region })
    }
}

fn hue(picture: &Pyramid, centre: Vec2, radius: f32) -> Vec3A {
    let colour = picture.level(0.7 * radius).colour(centre) + DARK_OFFSET;
    colour / colour.element_sum()
}

fn rings(picture: &Pyramid, centre: Vec2, radius: f32, directions: &[Vec2; TURNS]) -> Rings {
    let (plane, mut rings) = (picture.level(0.6 * STEP * radius), [[Vec3A::ZERO; RINGS.len()]; TURNS]);
    for (spoke, &direction) in rings.iter_mut().zip(directions) {
        spoke
            .iter_mut()
            .zip(RINGS)
            .for_each(|(colour, ring)| *colour = plane.colour(centre + direction * ring * radius));
    }
    let colours = rings.as_flattened_mut();
    let mean = colours.iter().sum::<Vec3A>() / colours.len() as f32;
    let length = colours.iter().map(|colour| colour.distance_squared(mean)).sum::<f32>().sqrt().max(1.0);
    colours.iter_mut().for_each(|colour| *colour = (*colour - mean) / length);
    rings
}
