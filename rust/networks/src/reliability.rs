//! The reliability filter: which clusters are links between two identical objects.

use glam::Vec3A;
use objnet_geometry::{median, share};
use objnet_growth::{Grown, Match};
use rayon::prelude::*;

use crate::Context;
use crate::link::{Link, evidence};
use crate::symmetry::is_symmetry;
use crate::texture::without_texture;
use crate::{periods, rails};

/// A link with this share of a founder's evidence is kept, to add a copy to a known set.
pub const JOINING_EVIDENCE: f32 = 0.08;
/// Levels added to each band before taking its share, so that the dark has no hue.
const DARK_OFFSET: f32 = 30.0;
/// The most that light may tint one band against the others.
const MAX_TINT: f32 = 1.3;
/// Two hues clash when their bands' shares differ by this much, as a Euclidean distance.
const CLASH: f32 = 0.09;
/// A design is recoloured when this share of its inner matches clash.
const MAX_CLASHING: f32 = 0.2;
/// Matches nearer than this many radii to the hull may take in background, whose colour differs.
const RIM: f32 = 0.8;

/// The reliable links in the clusters: for each, one, or one for each period of a row, or none.
pub fn reliable_links(clusters: &[&Grown], context: Context) -> Vec<Link> {
    let whole = |cluster: &&Grown| {
        let promising = evidence(&cluster.matches) >= JOINING_EVIDENCE * context.options.min_evidence;
        let link = promising.then(|| Link::new(cluster.pictures, cluster.matches.clone(), Vec::new()))??;
        Some((link, share(&cluster.matches, Match::is_firm)))
    };
    let links = without_texture(clusters.par_iter().filter_map(whole).collect(), context);
    let shelves: Vec<Link> = links.into_par_iter().flat_map_iter(|link| rails::cut(link, context)).collect();
    let live = periods::essential(shelves).into_par_iter().filter(|_| !context.watch.is_cancelled());
    let joins_two =
        |link: &Link| !link.is_within_a_picture() || !is_symmetry(link, context.pictures[link.pictures[0]]);
    live.flat_map_iter(|shelf| periods::cut(shelf, context))
        .filter(|link| is_reliable(link, context) && joins_two(link))
        .collect()
}

/// Whether a link passes the paper's tests of area and variance, and ours.
pub fn is_reliable(link: &Link, context: Context) -> bool {
    let area = |end: usize| {
        link.ends[end].area / context.pictures[link.pictures[end]].bounds().size().element_product()
    };
    let variances = link.matches.iter().map(|member| (member.deviation / 255.0).powi(2));
    link.evidence >= JOINING_EVIDENCE * context.options.min_evidence
        && area(0).min(area(1)) >= context.options.min_area
        && variances.sum::<f32>() >= context.options.min_variance * link.matches.len() as f32
        && !is_recoloured(link)
}

/// Whether the ends share a design but not its colours. A change of light is forgiven, as is glare.
fn is_recoloured(link: &Link) -> bool {
    let heads = &link.ends[0];
    let inner: Vec<&Match> =
        link.matches.iter().filter(|m| heads.hull.depth(m.head()) >= RIM * heads.radius).collect();
    let hues = |member: &Match| member.colours.map(|colour| hue(colour + DARK_OFFSET));
    let tint =
        |band: usize| median(inner.iter().map(|m| hues(m)).map(|[head, tail]| tail[band] / head[band]));
    let tint =
        Vec3A::from_array([0, 1, 2].map(|band| tint(band).unwrap_or(1.0).clamp(1.0 / MAX_TINT, MAX_TINT)));
    let clashes = |member: &Match| {
        let [head, tail] = hues(member);
        let head_is_brighter = member.colours[0].min_element() > member.colours[1].min_element();
        let (bright, dull) =
            if head_is_brighter { (hue(head * tint), tail) } else { (tail, hue(head * tint)) };
        distance_to_washed_out(bright, dull) > CLASH
    };
    share(inner.iter().copied(), clashes) > MAX_CLASHING
}

fn hue(colour: Vec3A) -> Vec3A {
    colour / colour.element_sum()
}

/// How far `bright` lies from any mix of `dull` with white light, up to half and half.
fn distance_to_washed_out(bright: Vec3A, dull: Vec3A) -> f32 {
    let to_white = Vec3A::splat(1.0 / 3.0) - dull;
    let mix = ((bright - dull).dot(to_white) / to_white.length_squared().max(f32::EPSILON)).clamp(0.0, 0.5);
    bright.distance(dull + to_white * mix)
}
