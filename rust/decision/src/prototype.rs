//! What a group's places have in common.

use glam::Vec3A;
use objnet_appearance::median_colour;
use objnet_geometry::median;
use objnet_hypotheses::{Place, Pool, distance};
use rustc_hash::FxHashMap;

use crate::features::mean;

/// The pull on the trend of size toward none, as the variance of so many members' heights in the picture.
const TREND_RIDGE: f32 = 0.15;

/// The middle of a group.
pub struct Prototype {
    /// The mean, at unit length.
    pub vector: Vec<f32>,
    pub log_size: f32,
    /// The mean height in the picture, and how log size grows down it, as in a low view.
    trend: (f32, f32),
    pub log_elongation: f32,
    pub colour: Vec3A,
    /// The two members that stand for it best.
    pub exemplars: [usize; 2],
    /// The grown set that lies on most of its members.
    pub grown: Option<u64>,
}

impl Prototype {
    /// Of one member or more.
    pub fn new(pool: &Pool, members: &[usize]) -> Self {
        let places = || members.iter().map(|&k| &pool.places[k]);
        let usual = |measure: fn(&Place) -> f32| median(places().map(measure)).unwrap_or(0.0);
        let (vector, log_size) = (mean_vector(places()), usual(Place::log_size));
        let fault = |&k: &usize| {
            let place = &pool.places[k];
            let unlike = distance(&place.thing.vector, &vector) + (place.log_size() - log_size).abs();
            (unlike + pool.cut_by_frame(k) + 0.5 * (1.0 - place.thing.best_quality())).to_bits()
        };
        let mut order = members.to_vec();
        order.sort_by_cached_key(fault);
        Self {
            trend: trend(pool, members, log_size),
            log_elongation: usual(Place::log_elongation),
            colour: median_colour(places().map(|place| place.look.colour)),
            exemplars: [order[0], order[1 % order.len()]],
            grown: commonest_set(pool, members),
            vector,
            log_size,
        }
    }

    /// The log of a place's size over that of a member at its height.
    pub fn size_off_trend(&self, pool: &Pool, place: usize) -> f32 {
        pool.places[place].log_size() - self.log_size - self.trend.1 * (height(pool, place) - self.trend.0)
    }
}

fn mean_vector<'a>(places: impl Iterator<Item = &'a Place>) -> Vec<f32> {
    let mut sum = Vec::new();
    for place in places {
        sum.resize(place.thing.vector.len(), 0.0);
        sum.iter_mut().zip(&place.thing.vector).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
    sum.into_iter().map(|value| value / length).collect()
}

/// As a share of the frame's.
fn height(pool: &Pool, place: usize) -> f32 {
    pool.places[place].shape().ellipse.centre.y / (pool.frame.size().y + 1.0)
}

fn trend(pool: &Pool, members: &[usize], log_size: f32) -> (f32, f32) {
    let middle = mean(members.iter().map(|&k| height(pool, k)));
    let (mut product, mut square) = (0.0, TREND_RIDGE);
    for &k in members {
        let offset = height(pool, k) - middle;
        product += offset * (pool.places[k].log_size() - log_size);
        square += offset * offset;
    }
    (middle, product / square)
}

fn commonest_set(pool: &Pool, members: &[usize]) -> Option<u64> {
    let mut shares = FxHashMap::<u64, f32>::default();
    for &k in members {
        if let (Some(print), Some((_, iou))) = (pool.print_of(k), pool.places[k].printed) {
            *shares.entry(print.set).or_default() += iou;
        }
    }
    shares
        .into_iter()
        .max_by_key(|&(set, share)| (share.to_bits(), std::cmp::Reverse(set)))
        .map(|(set, _)| set)
}
