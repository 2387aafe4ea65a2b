//! What a set's copies have in common, and the one verifier: how well a copy fits that.

use glam::{FloatExt, Vec2, Vec3A};
use objnet_geometry::{median, quantile};

use super::light::{colour_distance, gain, median_colour};
use super::look::{Look, Slope};
use super::rim::Rim;
use super::stencil::{RIM_POINTS, Stencil};

/// A slope counts half at this share of its object's mean energy, over the picture's noise.
pub const SOFTNESS: f32 = 0.3;
/// Under this closure, an outline is a cut through something and no object's edge.
pub const OPEN_CLOSURE: f32 = 0.4;
/// The rim strength that the best of many wrong places reach.
const CHANCE_RIM: f32 = 0.2;
/// The pattern that they reach: for a template with no isotropy, and with full isotropy.
const CHANCE_PATTERNS: [f32; 2] = [0.62, 0.27];
/// The pattern expected of a copy while the template has only one to go by.
const FIRST_PATTERN: f32 = 0.7;
/// The rim expected of a copy on unknown ground, and the share of the example's energy.
const FIRST_RIM: f32 = 0.7;
const FIRST_CONTRAST: f32 = 0.3;
/// A colour this many usual changes of light away costs a copy half its likeness.
const HALF_COLOUR: f32 = 2.4;
/// The usual rim and pattern are this quantile of the copies', so that poor copies do not set the standard.
const USUAL_QUANTILE: f32 = 0.6;
/// Added to each response round the rim, so that one break does not take the closure to zero.
const CLOSURE_FLOOR: f32 = 0.03;
/// The most likeness that rim and pattern can give, against 1 for a usual copy.
const MAX_LIKENESS: f32 = 1.1;

/// One copy, measured against a template that it had no part in.
#[derive(Clone, Copy, Debug, serde::Deserialize, serde::Serialize)]
pub struct Fit {
    /// See `Rim::strength`.
    pub rim: f32,
    /// The cosine between its softened slopes and the template's.
    pub pattern: f32,
    /// The share of it that the picture shows.
    pub shown: f32,
    /// Its mean opponent colour.
    pub colour: Vec3A,
    /// The mean energy of its slopes, and the picture's noise.
    pub energy: f32,
    pub noise: f32,
    pub detail: f32,
    /// The picture's pixels between nodes.
    pub step: f32,
}

/// The mean of a set's copies, in its frame.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Template {
    pub stencil: Stencil,
    /// By node, under the usual copy's light.
    pub colours: Vec<Vec3A>,
    /// The softened slopes' mean, by node: long where the copies agree.
    pub marks: Vec<Slope>,
    /// The mean response at each corner.
    pub rim: Vec<f32>,
    /// The nodes on which copies are compared.
    compared: Vec<usize>,
    /// How a usual copy fits; see `USUAL_QUANTILE`.
    pub usual: Fit,
    /// The pattern that a wrong place reaches: more, the nearer its edges are to one straight line.
    chance_pattern: f32,
}

impl Template {
    /// The template of one look or more, and how each fits the others.
    pub fn new(stencil: Stencil, looks: &[Look]) -> (Self, Vec<(Fit, Rim)>) {
        let middle = |measure: &dyn Fn(&Look) -> f32| median(looks.iter().map(measure)).unwrap_or(0.0);
        let usual = Fit {
            rim: 0.0,
            pattern: FIRST_PATTERN,
            shown: 1.0,
            colour: median_colour(looks.iter().map(|look| look.colour)),
            energy: middle(&|look| look.energy),
            detail: middle(&|look| look.detail),
            noise: middle(&|look| look.noise),
            step: middle(&|look| look.step),
        };
        let nodes = stencil.grid.values.len();
        let colours = vec![Vec3A::ZERO; nodes];
        let marks = vec![Slope::default(); nodes];
        let mut template = Self {
            compared: stencil.covered.clone(),
            stencil,
            colours,
            marks,
            rim: vec![0.0; RIM_POINTS],
            usual,
            chance_pattern: 0.0,
        };
        let share = 1.0 / looks.len() as f32;
        looks.iter().for_each(|look| template.add(look, share));
        let measured: Vec<_> = looks.iter().map(|look| template.measure_without(look, share)).collect();
        for (_, rim) in &measured {
            template.rim.iter_mut().zip(rim.responses).for_each(|(mean, response)| *mean += share * response);
        }
        let better =
            |measure: fn(&Fit) -> f32| quantile(measured.iter().map(|each| measure(&each.0)), USUAL_QUANTILE);
        template.usual.rim = better(|fit| fit.rim).unwrap_or(0.0);
        if looks.len() > 1 {
            template.usual.pattern = better(|fit| fit.pattern).unwrap_or(0.0);
        }
        template.chance_pattern = CHANCE_PATTERNS[0].lerp(CHANCE_PATTERNS[1], template.isotropy());
        (template, measured)
    }

    /// Drops what was learnt from beyond the outline, where the example had only blanks. Any edge
    /// will then do for the rim.
    pub fn forget_ground(&mut self) {
        let stencil = &self.stencil;
        let before = self.structure();
        let is_deep = |node: usize| {
            stencil.grid.neighbours(node).all(|other| stencil.inner.binary_search(&other).is_ok())
        };
        for &node in stencil.covered.iter().filter(|&&node| !is_deep(node)) {
            self.marks[node] = Slope::default();
            self.colours[node] = self.usual.colour;
        }
        if stencil.inner.iter().any(|&node| is_deep(node)) {
            self.compared.retain(|&node| is_deep(node));
        }
        self.rim.fill(FIRST_RIM);
        self.usual.rim = FIRST_RIM;
        self.usual.energy *= FIRST_CONTRAST;
        self.usual.pattern =
            self.chance_pattern.lerp(FIRST_PATTERN, (2.0 * self.structure() / before.max(1.0)).min(1.0));
    }

    /// How a further copy fits.
    pub fn measure(&self, look: &Look) -> (Fit, Rim) {
        self.measure_without(look, 0.0)
    }

    /// 1 for a usual copy and 0 for chance. Rim and pattern each weigh as much as they tell this
    /// set's copies from chance, so above one half a copy is likelier than not.
    pub fn likeness(&self, fit: &Fit) -> f32 {
        let nearness = |pattern: f32| -1.2 * (1.0 - pattern).max(0.02).sqrt();
        let excess = |fit: &Fit| {
            Vec2::new(fit.rim - CHANCE_RIM, nearness(fit.pattern) - nearness(self.chance_pattern))
        };
        let usual = excess(&self.usual).max(Vec2::new(0.05, 0.0));
        let colour = colour_distance(fit.colour, self.usual.colour) / HALF_COLOUR;
        (excess(fit).dot(usual) / usual.length_squared()).min(MAX_LIKENESS) - 0.5 * colour * colour
    }

    /// The energy at which a slope of `look` counts half.
    pub fn softness(&self, look: &Look) -> f32 {
        look.noise + SOFTNESS * self.usual.energy * gain(look.colour, self.usual.colour).powi(2)
    }

    /// The length of the edges on which the copies agree, in nodes.
    pub fn structure(&self) -> f32 {
        0.5 * self.stencil.covered.iter().map(|&k| self.marks[k].energy()).sum::<f32>()
    }

    /// The geometric mean of the response round the rim: low unless an edge runs all the way round.
    pub fn closure(&self) -> f32 {
        let around = |k: usize| (0..3).map(|by| self.rim[(k + by) % RIM_POINTS]).sum::<f32>() / 3.0;
        ((0..RIM_POINTS).map(|k| (around(k) + CLOSURE_FLOOR).ln()).sum::<f32>() / RIM_POINTS as f32).exp()
    }

    /// From 0 if the marks all run one way, as on a rail, to 1 if they run every way.
    pub fn isotropy(&self) -> f32 {
        let marks = || self.stencil.covered.iter().map(|&node| self.marks[node]);
        let doubled: Vec2 = marks().map(Slope::doubled).sum();
        1.0 - doubled.length() / (marks().map(Slope::energy).sum::<f32>() + f32::EPSILON)
    }

    /// How far the copies go on agreeing beyond the outline, from 0 to 1: much, if it is a fragment's.
    pub fn spill(&self) -> f32 {
        let outer = &self.stencil.outer;
        outer.iter().map(|&node| self.marks[node].energy()).sum::<f32>() / outer.len().max(1) as f32
    }

    fn add(&mut self, look: &Look, share: f32) {
        let softness = self.softness(look);
        let relit = gain(self.usual.colour, look.colour);
        for &k in self.stencil.covered.iter().chain(&self.stencil.outer) {
            let colour = if look.shown[k] { (look.colours[k] - look.colour) * relit } else { Vec3A::ZERO };
            self.colours[k] += (colour + self.usual.colour) * share;
            if look.shown[k] {
                self.marks[k] = self.marks[k] + look.slopes[k].softened(softness) * share;
            }
        }
    }

    /// Measures `look` against the template less its own `share` in it.
    fn measure_without(&self, look: &Look, share: f32) -> (Fit, Rim) {
        let softness = self.softness(look);
        let (mut product, mut ours, mut theirs, mut shown) = (0.0, 0.0, 0.0, 0.0);
        for &k in self.compared.iter().filter(|&&k| look.shown[k]) {
            let slope = look.slopes[k].softened(softness);
            let mark = self.marks[k] + slope * -share;
            product += slope.dot(mark);
            ours += slope.energy();
            theirs += mark.energy();
            shown += 1.0;
        }
        let rim = Rim::trace(&self.stencil, look, softness);
        let Look { colour, energy, noise, detail, step, .. } = *look;
        let pattern = product / (ours * theirs + 1e-3).sqrt();
        let shown = shown / self.compared.len() as f32;
        (Fit { rim: rim.strength, pattern, shown, colour, energy, noise, detail, step }, rim)
    }
}
