//! The modes of `chmod` and `install`.

/// The permission bits that a file has after `mode`, such as `0`, `04755` or `u+s,go=u-w`, if it
/// had `before`. `None` if that is no mode.
pub fn applied(mode: &str, before: u32) -> Option<u32> {
    let octal = |digits: &str| {
        u32::from_str_radix(digits, 8)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    };
    if let Some(bits) = octal(mode) {
        return Some(bits);
    }
    mode.split(',').try_fold(before, |mut bits, clause| {
        let (who, changes) = clause.split_at(clause.find(['+', '-', '='])?);
        let classes = union(who, |letter| match letter {
            'u' => Some(0o4700),
            'g' => Some(0o2070),
            'o' => Some(0o1007),
            'a' => Some(0o7777),
            _ => None,
        })?;
        let operands = changes[1..].split(['+', '-', '=']);
        for (operator, what) in changes.matches(['+', '-', '=']).zip(operands) {
            let named = union(what, |letter| match letter {
                'r' => Some(0o444),
                'w' => Some(0o222),
                'x' | 'X' => Some(0o111),
                's' => Some(0o6000),
                't' => Some(0o1000),
                'u' => Some((bits >> 6 & 7) * 0o111),
                'g' => Some((bits >> 3 & 7) * 0o111),
                'o' => Some((bits & 7) * 0o111),
                _ => None,
            });
            // With no class, the usual umask keeps write access from the others.
            let (reach, cleared) = if who.is_empty() {
                (0o7755, 0o7777)
            } else {
                (classes, classes)
            };
            let named = named.map(|named| named & reach).or(octal(what))?;
            bits = match operator {
                "+" => bits | named,
                "-" => bits & !named,
                _ => bits & !cleared | named,
            };
        }
        Some(bits)
    })
}

/// The bits that make a file with this mode run as its owner or group. A new owner clears them.
pub fn set_id(mode: u32) -> u32 {
    let group_may_run = mode & 0o010 != 0;
    mode & if group_may_run { 0o6000 } else { 0o4000 }
}

fn union(letters: &str, bits: impl Fn(char) -> Option<u32>) -> Option<u32> {
    letters.chars().try_fold(0, |all, c| Some(all | bits(c)?))
}
