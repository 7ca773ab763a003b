fn main() {
    let a: Vec<_> = std::env::args().collect();
    let r = |i: usize| std::fs::read_to_string(&a[i]).unwrap();
    std::fs::write(&a[3], git_mem::merge_markdown(&r(2), &r(3), &r(4))).unwrap()
}
