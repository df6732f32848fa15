use std::time::{Duration, SystemTime};

use crate::*;

/// A file of 400 KiB in the cache, last used so many days ago.
fn cached(tree: &Tree, name: &str, days: u64) -> PathBuf {
    let name = format!("../home/cache/{name}");
    tree.write(&name, vec![0; 400 << 10]);
    let file = fs::File::options().append(true).open(tree.path(&name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
    tree.path(&name)
}

#[test]
fn the_cache_is_pruned_from_its_oldest_entry_and_can_be_emptied() {
    let tree = Tree::of(&[("Bank.sol", FIXED_BANK)]);
    let files = [("results-v1/a", 1), ("solc-v1/b", 2), ("answers-v1/c", 3), ("notes/mine", 4)];
    let files = files.map(|(name, days)| cached(&tree, name, days));
    let with_limit = |limit, args: &[&str]| Run::of(tree.command(args).env("MIESC_CACHE_SIZE", limit));

    with_limit("plenty", &["scan"]).assert_told(2, &["MIESC_CACHE_SIZE", "500M"]);
    with_limit("1M", &["scan"]).assert_told(0, &[]);
    assert_eq!(files.each_ref().map(|file| file.exists()), [true, true, false, true]);
    assert!(with_limit("1M", &["cache"]).stdout.contains("Its limit is 1.00 MiB"));

    assert!(tree.run(&["cache", "clean"]).stdout.starts_with("Removed 8"));
    assert_eq!(files.each_ref().map(|file| file.exists()), [false, false, false, true]);
}
