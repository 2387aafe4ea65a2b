//! Choosing the sets that explain a picture best, with one owner for each place.
//!
//! Sets are born greedily, each on the copies that no chosen copy overlaps. Then each chosen set is
//! tried without, and each other one with all its copies. A move stands if it raises the total.

/// For each candidate, the numbers of its chosen copies.
pub type Choice = Vec<Vec<usize>>;

/// A candidate's number, and the number of one of its copies.
pub type Place = (usize, usize);

/// For each copy of each candidate, the copies of others that it overlaps.
pub type Rivals = Vec<Vec<Vec<Place>>>;

/// The choice with the greatest total. `worth` gives that of some copies of a candidate as a set,
/// and is not positive where they are none.
pub fn choose(rivals: &[Vec<Vec<Place>>], worth: impl Fn(usize, &[usize]) -> f32) -> Choice {
    let total = |choice: &Choice| {
        choice.iter().enumerate().map(|(set, copies)| worth(set, copies).max(0.0)).sum::<f32>()
    };
    let mut choice = fill(vec![Vec::new(); rivals.len()], None, rivals, &worth);
    for set in (0..rivals.len()).chain(0..rivals.len()) {
        let all: Vec<usize> = (0..rivals[set].len()).collect();
        if worth(set, &all) <= 0.0 {
            continue;
        }
        let mut other = choice.clone();
        if choice[set].len() < all.len() {
            force(&mut other, set, rivals, &worth);
        } else {
            other[set].clear();
            other = fill(other, Some(set), rivals, &worth);
        }
        let other = fill(other, None, rivals, &worth);
        if total(&other) > total(&choice) {
            choice = other;
        }
    }
    choice
}

/// Gives `set` all its copies, and takes from the others what that costs them.
fn force(
    choice: &mut Choice,
    set: usize,
    rivals: &[Vec<Vec<Place>>],
    worth: &impl Fn(usize, &[usize]) -> f32,
) {
    for (other, copies) in choice.iter_mut().enumerate() {
        copies.retain(|&copy| rivals[other][copy].iter().all(|rival| rival.0 != set));
        if worth(other, copies) <= 0.0 {
            copies.clear();
        }
    }
    choice[set] = (0..rivals[set].len()).collect();
}

/// Gives every free copy to a set, the greatest gain first; none to `barred`.
fn fill(
    mut choice: Choice,
    barred: Option<usize>,
    rivals: &[Vec<Vec<Place>>],
    worth: &impl Fn(usize, &[usize]) -> f32,
) -> Choice {
    let mut is_free: Vec<Vec<bool>> = rivals.iter().map(|copies| vec![true; copies.len()]).collect();
    let shut_out = |is_free: &mut [Vec<bool>], set: usize, copies: &[usize]| {
        for &(other, copy) in copies.iter().flat_map(|&copy| &rivals[set][copy]) {
            is_free[other][copy] = false;
        }
    };
    choice.iter().enumerate().for_each(|(set, copies)| shut_out(&mut is_free, set, copies));
    loop {
        let offer = |set: usize| {
            let copies: Vec<usize> = (0..is_free[set].len()).filter(|&copy| is_free[set][copy]).collect();
            let is_more = copies.len() > choice[set].len();
            let gain = if is_more { worth(set, &copies) - worth(set, &choice[set]).max(0.0) } else { 0.0 };
            (gain, set, copies)
        };
        let offers = (0..rivals.len()).filter(|&set| Some(set) != barred).map(offer);
        let Some((_, set, copies)) = offers.filter(|offer| offer.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            return choice;
        };
        shut_out(&mut is_free, set, &copies);
        choice[set] = copies;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sets of copies that are intervals on a line.
    fn rivals(sets: &[Vec<[u32; 2]>]) -> Rivals {
        let places =
            || sets.iter().enumerate().flat_map(|(set, all)| (0..all.len()).map(move |copy| (set, copy)));
        let of_copy = |set: usize, ours: [u32; 2]| {
            let meets = |theirs: [u32; 2]| ours[0] < theirs[1] && theirs[0] < ours[1];
            places().filter(|&(other, copy)| other != set && meets(sets[other][copy])).collect()
        };
        sets.iter()
            .enumerate()
            .map(|(set, all)| all.iter().map(|&copy| of_copy(set, copy)).collect())
            .collect()
    }

    fn chosen(sets: &[Vec<[u32; 2]>], each: &[f32]) -> Choice {
        choose(
            &rivals(sets),
            |set, copies| if copies.len() < 2 { 0.0 } else { each[set] * copies.len() as f32 },
        )
    }

    #[test]
    fn the_best_set_gives_way_to_two_that_are_worth_more_together() {
        let sets = [vec![[0, 4], [10, 14]], vec![[0, 2], [10, 12]], vec![[2, 4], [12, 14]]];
        assert_eq!(chosen(&sets, &[5.0, 3.0, 3.0]), [vec![], vec![0, 1], vec![0, 1]]);
        assert_eq!(chosen(&sets, &[7.0, 3.0, 3.0]), [vec![0, 1], vec![], vec![]]);
    }

    #[test]
    fn a_loser_keeps_its_free_copies_only_if_they_are_a_set() {
        let winner = vec![[0, 2], [4, 6]];
        assert_eq!(chosen(&[winner.clone(), vec![[1, 3], [7, 8], [9, 10]]], &[9.0, 1.0])[1], [1, 2]);
        assert!(chosen(&[winner, vec![[1, 3], [7, 8]]], &[9.0, 1.0])[1].is_empty());
    }
}
