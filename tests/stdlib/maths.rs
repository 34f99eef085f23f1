use super::{error_at, output, seeds};
use crate::common::{INTERPRETER, Job, job};
use fastrand::Rng;
use mpas::diagnostic::Code;

fn writing<S: AsRef<str>>(calls: impl IntoIterator<Item = S>) -> Job {
    let lines: String = calls.into_iter().map(|call| format!("WRITELN({});\n", call.as_ref())).collect();
    job(&format!("PROGRAM t; USES Maths; CONST least = -MAXINT - 1; inf = MaxReal * 2; BEGIN {lines} END."))
}

fn values<S: AsRef<str>>(calls: impl IntoIterator<Item = S>) -> Vec<String> {
    output(writing(calls).run(INTERPRETER)).lines().map(|line| line.trim().to_owned()).collect()
}

/// Each call must come within so many units in the last place of its value.
fn assert_near(cases: &[(String, f64, u64)]) {
    for ((call, expected, ulps), found) in cases.iter().zip(values(cases.iter().map(|case| &case.0))) {
        let found: f64 = found.parse().unwrap();
        let is_near = found == *expected || found.to_bits().abs_diff(expected.to_bits()) <= *ulps;
        assert!(is_near, "{call} is {found:e}, not {expected:e}");
    }
}

#[test]
fn real_functions_agree_with_libm_at_every_scale() {
    for seed in seeds(2) {
        let mut rng = Rng::with_seed(seed);
        let mut cases = Vec::new();
        for _ in 0..30 {
            let mut scaled = |most: i32| (rng.f64() * 2.0 - 1.0) * 2f64.powi(rng.i32(-most..=most));
            let (wide, other, x, y) = (scaled(1020), scaled(1020), scaled(10), scaled(6));
            let near_one = (1.0 - scaled(25).abs().fract().powi(2)).copysign(x);
            let mut unary = |name, x: f64, exact: fn(f64) -> f64| cases.push((format!("{name}({x:e})"), exact(x), 4));
            for x in [wide, x] {
                unary("Log2", x.abs(), libm::log2);
                unary("Log10", x.abs(), libm::log10);
                unary("Tan", x, libm::tan);
                unary("Sinh", x, libm::sinh);
                unary("Cosh", x, libm::cosh);
                unary("Tanh", x, libm::tanh);
            }
            for x in [near_one, wide.fract(), x.fract()] {
                unary("ArcSin", x, libm::asin);
                unary("ArcCos", x, libm::acos);
                unary("Log10", x.abs().max(0.001), libm::log10);
            }
            for (a, b) in [(wide, other), (wide, wide * y.fract()), (x, y)] {
                cases.push((format!("ArcTan2({a:e}, {b:e})"), libm::atan2(a, b), 2));
                cases.push((format!("Hypot({a:e}, {b:e})"), libm::hypot(a, b), 2));
            }
            for (x, y) in [(x.abs(), y), (x, y.round())] {
                cases.push((format!("Power({x:e}, {y:e})"), libm::pow(x, y), 16 + y.abs() as u64));
            }
        }
        assert_near(&cases);
    }
}

#[test]
fn real_functions_are_exact_at_their_edges() {
    use std::f64::consts::PI;
    let inf = f64::INFINITY;
    #[rustfmt::skip]
    let edges = [
        ("Pi", PI), ("Power(0, 0)", 1.0), ("Power(0, 2.5)", 0.0), ("Power(-2, 3)", -8.0), ("Power(-2, -2)", 0.25),
        ("Power(10, -2)", 0.01), ("Power(9, 1.5)", 27.0), ("Power(4, -0.5)", 0.5), ("Power(3, 33)", 5559060566555523.0),
        ("Power(2, 1024)", inf), ("Power(-1, 1e300)", 1.0), ("Power(-1, 4001)", -1.0), ("Power(0.5, inf)", 0.0),
        ("Power(-2, 2001)", -inf), ("Power(1e-200, -2)", inf), ("Power(inf, -1)", 0.0), ("Power(1, inf)", 1.0),
        ("Log2(inf)", inf), ("Log2(MaxReal)", 1024.0), ("Hypot(3e300, 4e300)", 5e300), ("Hypot(0, 0)", 0.0),
        ("Hypot(inf, 1)", inf), ("ArcSin(1)", PI / 2.0), ("ArcSin(-1)", -PI / 2.0), ("ArcCos(-1)", PI), ("ArcCos(1)", 0.0),
        ("ArcTan2(0, 0)", 0.0), ("ArcTan2(0, -1)", PI), ("ArcTan2(-1, 0)", -PI / 2.0), ("ArcTan2(inf, -inf)", 0.75 * PI),
        ("Tan(0)", 0.0), ("Sinh(1e-300)", 1e-300), ("Sinh(-inf)", -inf), ("Cosh(0)", 1.0), ("Tanh(-1000)", -1.0),
    ];
    let mut cases = Vec::from(edges.map(|(call, value)| (call.to_owned(), value, 0)));
    for k in (-1074..1024).step_by(9) {
        cases.push((format!("Power(2, {k})"), libm::exp2(k.into()), 0));
        cases.push((format!("Log2({:e})", libm::exp2(k.into())), k.into(), 0));
    }
    cases.extend((-307..=308).map(|k| (format!("Log10(1e{k})"), k.into(), 0)));
    assert_near(&cases);
}

#[test]
fn integer_functions_agree_with_wider_arithmetic() {
    use num_integer::Integer;
    let square = 3037000499i64.pow(2);
    let edges = [i64::MIN, -i64::MAX, -18, -2, -1, 0, 1, 2, 3, 12, 63, 64, 1 << 62, square - 1, square, i64::MAX];
    let mut cases = Vec::new();
    let mut case = |call: String, value: Option<i128>| {
        let call = call.replace(&i64::MIN.to_string(), "least");
        cases.extend(value.and_then(|value| i64::try_from(value).ok()).map(|value| (call, value.to_string())));
    };
    for a in edges.map(i128::from) {
        for b in edges.map(i128::from) {
            case(format!("Gcd({a}, {b})"), Some(a.gcd(&b)));
            case(format!("Lcm({a}, {b})"), Some(a.lcm(&b)));
            case(format!("IntegerPower({a}, {b})"), b.try_into().ok().and_then(|b| a.checked_pow(b)));
        }
        case(format!("IntegerSqrt({a})"), a.checked_isqrt());
        case(format!("FloorLog2({a})"), a.checked_ilog2().map(i128::from));
        case(format!("CeilingLog2({a})"), (0..64).find(|k| a > 0 && 1 << k >= a));
        case(format!("ORD(IsPowerOfTwo({a}))"), Some((a.count_ones() == 1).into()));
    }
    for x in [-9.223372036854776e18, -2.5, -2.0, -1e-300, 0.0, 0.5, 3.0, 4503599627370495.5, 9e18f64] {
        case(format!("Floor({x:e})"), Some(x.floor() as i128));
        case(format!("Ceiling({x:e})"), Some(x.ceil() as i128));
        case(format!("Sign({x:e})"), x.partial_cmp(&0.0).map(|order| order as i128));
    }
    for ((call, expected), found) in cases.iter().zip(values(cases.iter().map(|case| &case.0))) {
        assert_eq!(&found, expected, "{call}");
    }
}

#[test]
fn a_call_without_an_answer_is_an_error_at_the_call() {
    let outside = ["ArcSin(1.0000001)", "ArcCos(-2)", "Log2(0)", "Log10(-1)", "Power(-8, 0.5)", "Power(0, -0.5)"];
    for call in outside.into_iter().chain(["IntegerPower(2, -1)", "IntegerSqrt(-1)", "CeilingLog2(0)"]) {
        assert_eq!(error_at(&writing([call]), call).0, Code::LibraryCall, "{call}");
    }
    for call in ["Floor(1e19)", "Gcd(least, 0)", "Lcm(MAXINT, 2)", "IntegerPower(2, 63)"] {
        assert_eq!(error_at(&writing([call]), call).0, Code::Overflow, "{call}");
    }
}
