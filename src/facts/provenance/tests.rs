use super::place::{Forge, Relation};

#[test]
fn each_address_of_a_forge_gives_its_owner_and_repository() {
    #[rustfmt::skip]
    let cases = [
        ("https://github.com/ada/tool/releases/download/v1/a.tgz", "github.com/ada/tool"),
        ("https://GitHub.com./ada/tool.git", "github.com/ada/tool"),
        ("https://github.com/ada/tool/../../eve/other/x", "github.com/eve/other"),
        ("https://api.github.com/repos/ada/tool/releases", "github.com/ada/tool"),
        ("https://cdn.jsdelivr.net/gh/ada/tool@1/x", "github.com/ada/tool"),
        ("https://gitlab.com/ada/sub/tool/-/raw/main/x", "gitlab.com/ada/sub/tool"),
        ("https://gitlab.com/api/v4/projects/ada%2Ftool/releases", "gitlab.com/ada/tool"),
        ("https://gitlab.com/api/v4/projects/123/releases", ""),
        ("https://github.com.evil.example/ada/tool", ""),
        ("https://github.com@evil.example/ada/tool", ""),
        ("https://github.com/ada", ""),
    ];
    for (url, name) in cases {
        assert_eq!(Forge::of(url).map(|it| it.name()).unwrap_or_default(), name);
    }
}

#[test]
fn sharing_a_forge_or_a_hosting_service_is_no_relation() {
    use Relation::*;
    #[rustfmt::skip]
    let cases = [
        ("get.tool.example/i", "cdn.tool.example/a", Same),
        ("raw.githubusercontent.com/Ada/tool/main/i", "github.com/ada/other/a", Same),
        ("ada.github.io/i", "github.com/ada/tool", Same),
        ("tool.rs/i", "github.com/tool/tool", Namesake),
        ("tool.rs/i", "github.com/eve/tool", Unrelated),
        ("raw.githubusercontent.com/ada/tool/main/i", "raw.githubusercontent.com/eve/tool/main/a", Unrelated),
        ("tool.example/i", "tool.test/a", Unrelated),
        ("tool.co.uk/i", "eve.co.uk/a", Unrelated),
        ("tool.pages.dev/i", "eve.pages.dev/a", Unrelated),
        ("s3.amazonaws.com/tool/i", "s3.amazonaws.com/eve/a", Unrelated),
        ("192.0.2.1/i", "198.51.2.1/a", Unrelated),
    ];
    for (script, download, relation) in cases {
        let [script, download] = [script, download].map(|it| format!("https://{it}"));
        assert_eq!(
            Relation::between(&script, &download),
            relation,
            "{download}"
        );
    }
    assert_eq!(
        Relation::between("install.sh", "https://a.example"),
        Unknown
    );
}
