//! The options of each program: all that take a value, and those that something asks about.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::among;

/// `|` joins the names of one option. It ends in `=` if it takes a value, in `?` if only an attached
/// one, and in `.` if its value ends the options. A flag whose name is the start of another's must be
/// listed, or it would pass for an abbreviation. For the other words, see [`Syntax`].
#[rustfmt::skip]
const PROGRAMS: &[(&str, &str)] = &[
    // Wrappers
    ("sudo", "leading assigns -u|--user= -g|--group= -p|--prompt= -C|--close-from= -D|--chdir= -R|--chroot= -h|--host= -a= -c=
        -T|--command-timeout= -U|--other-user= -r|--role= -t|--type= -E|--preserve-env -s|--shell -i|--login -l|--list
        -v|--validate -K|--remove-timestamp -V|--version -H|--set-home"),
    ("doas pkexec run0", "leading -u|--user= -g|--group= -D|--chdir= -a= -C= --setenv= --unit= --property= --nice="),
    ("su runuser", "-c|--command|--session-command= -s|--shell= -u|--user= -g|--group= -G|--supp-group= -w|--whitelist-environment= -l|--login"),
    ("systemd-run", "leading -u|--unit= --uid= --gid= -p|--property= -E|--setenv= --working-directory= --description= --slice=
        --nice= -M|--machine= --service-type= --timer-property= --on-calendar|--on-active|--on-boot|--on-startup|--on-unit-active|--on-unit-inactive="),
    ("env", "leading assigns -u|--unset= -C|--chdir= -a|--argv0= -P= -S|--split-string."),
    ("command builtin nohup setsid busybox toybox fakeroot eatmydata unbuffer gosu su-exec taskset sg setarch linux32 linux64 chronic
        dbus-run-session firejail eval source .", "leading"),
    ("exec", "leading -a="),
    ("time", "leading -f|--format= -o|--output="),
    ("nice", "leading -n|--adjustment="),
    ("ionice", "leading -c|--class= -n|--classdata="),
    ("chrt", "leading -T|--sched-runtime= -P|--sched-period= -D|--sched-deadline="),
    ("stdbuf", "leading -i|--input= -o|--output= -e|--error="),
    ("timeout", "leading -s|--signal= -k|--kill-after="),
    ("caffeinate", "leading -t= -w="),
    ("watch", "leading -n|--interval= -q|--equexit= -x|--exec"),
    ("chroot", "leading --userspec= --groups="),
    ("flock", "leading -w|--wait|--timeout= -E|--conflict-exit-code="),
    ("unshare", "leading -R|--root= -w|--wd= -S|--setuid= -G|--setgid= --propagation= --setgroups= --map-user= --map-group="),
    ("nsenter", "leading -t|--target= -S|--setuid= -G|--setgid="),
    ("setpriv", "leading --reuid= --regid= --ruid= --rgid= --euid= --egid= --groups= --inh-caps= --ambient-caps= --bounding-set="),
    ("prlimit", "leading -p|--pid= -o|--output= -n|--nofile? -u|--nproc? -c|--core? -f|--fsize? -v|--as? -t|--cpu? -s|--stack?"),
    ("strace ltrace", "leading -p|--attach|--pid= -o|--output= -e|--trace= -s|--string-limit= -u|--user= -E|--env= -P|--trace-path= -a= -I="),
    ("numactl", "leading -N|--cpunodebind= -m|--membind= -C|--physcpubind= -i|--interleave= -p|--preferred="),
    ("systemd-inhibit systemd-cat", "leading --what= --who= --why= --mode= -t|--identifier= -p|--priority="),
    ("proxychains proxychains4 torsocks", "leading -f= -u= -p= -a= -P="),
    ("screen", "leading -S= -c= -e= -h= -p= -T= -t="),
    ("script", "-c|--command= -E|--echo= -O|--log-out= -T|--log-timing="),
    ("tmux", "-s= -n= -c= -e= -t= -L= -S= -f= -x= -y="),
    ("xargs", "leading -I= -i|--replace? -n|--max-args= -P|--max-procs= -L= -l|--max-lines? -d|--delimiter= -a|--arg-file= -s|--max-chars= -E= -e|--eof?"),
    // Interpreters and builtins
    ("sh bash dash zsh ksh ash mksh fish csh tcsh set", "leading shell exact -o= +o= -O= +O= --rcfile|--init-file= -c|--command"),
    ("python", "leading exact -c. -m. -W= -X="),
    ("perl", "leading exact -e|-E= -I= -M? -m? -i? -F? -x?"),
    ("ruby lua", "leading exact -e= -I= -r= -C= -i? -W?"),
    ("uv", "exact -w|--with= --with-requirements= -p|--python= --project= --directory= --env-file= --extra= --group= --index="),
    ("deno bun", "exact -c|--config= --import-map= --cwd="),
    ("http.server", "-b|--bind="),
    ("php", "leading exact -r|--run= -S|--server= -d|--define= -c= -t="),
    ("node", "leading exact -e|--eval|-p|--print|-pe= -r|--require= --import= --input-type="),
    ("read mapfile readarray", "-p= -u= -t= -n= -N= -d= -i="),
    ("printf", "leading -v="),
    // Files and text
    ("cp mv ln install", "-t|--target-directory= -T|--no-target-directory -m|--mode= -o|--owner= -g|--group= -S|--suffix= -s|--symbolic|--symbolic-link
        -l|--link -d|--directory --sparse= --no-preserve= --strip --strip-program="),
    ("rsync", "exact -e|--rsh= -f|--filter= --exclude= --include= --chmod= --chown= --port= --timeout= --contimeout= --bwlimit= --exclude-from= --include-from=
        --files-from= --rsync-path= --log-file= --backup-dir= --suffix= -T|--temp-dir= --max-size= --min-size= --link-dest= --info= -B|--block-size="),
    ("shred", "-n|--iterations= -s|--size= --random-source="),
    ("tee", "-a|--append"),
    ("touch truncate", "-r|--reference= -d|--date= -t= -s|--size="),
    ("chmod chown chgrp", "--reference= --from="),
    ("setfacl", "-m|--modify= -M|--modify-file= -x|--remove= --set="),
    ("tar", "tar -f|--file= --strip-components= -C|--directory= --exclude= -T|--files-from= -X|--exclude-from= -I|--use-compress-program= -c|--create -r|--append -x|--extract|--get"),
    ("unzip", "-d= -P="),
    ("zip", "-P|--password="),
    ("grep", "-e|--regexp= -f|--file= -m|--max-count= -A|--after-context= -B|--before-context= -C|--context= -d|--directories= --include= --exclude=
        --exclude-dir= -q|--quiet|--silent -c|--count -v|--invert-match -r|-R|--recursive|--dereference-recursive"),
    ("sed", "-e|--expression= -f|--file= -l|--line-length= -i|--in-place?"),
    ("awk", "-F|--field-separator= -v|--assign= -f|--file="),
    ("head tail", "-n|--lines= -c|--bytes="),
    ("cut", "-c|--characters= -b|--bytes= -d|--delimiter= -f|--fields="),
    ("sort iconv", "-o|--output= -k|--key= -t="),
    ("base64 base32 fold", "-w|--wrap|--width= -d|-D|--decode"),
    ("gzip bzip2 xz zstd", "-d|--decompress|--uncompress"),
    ("xxd", "-r|-revert -p|-ps|-plain -c= -l= -s="),
    ("tr", "-c|-C|--complement -s|--squeeze-repeats"),
    ("openssl", "exact -in= -out= -k= -K= -iv= -pass= -inkey= -keyout= -key= -subj= -signkey= -CAkey= -connect= -d|-decrypt"),
    ("gpg gpgv age", "-o|--output= -r|--recipient= --passphrase= --homedir= --keyring= --status-fd= --import-options= --import --export -d|--decrypt
        --export-secret-keys --export-secret-subkeys --recv-keys|--receive-keys --verify --dearmor|--dearmour --show-keys --with-fingerprint"),
    // The network
    ("curl", "-d|--data|--data-binary|--data-raw|--data-ascii|--data-urlencode|--json|-F|--form|--form-string= -T|--upload-file= -o|--output= -O|--remote-name
        --output-dir= --url= -H|--header|--proxy-header= -I|--head -u|--user|--oauth2-bearer|-U|--proxy-user= -A|--user-agent|-e|--referer|-b|--cookie|--url-query= -w|--write-out= -k|--insecure
        -X|--request= -c|--cookie-jar= -m|--max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time= --proto= --proto-redir= --ciphers= -x|--proxy|--preproxy=
        -E|--cert= --doh-url= --connect-to= --proto-default= --limit-rate=
        --cacert= -K|--config= -C|--continue-at= -D|--dump-header= -r|--range= -y|--speed-time= -Y|--speed-limit= -z|--time-cond= --resolve= --max-redirs= --unix-socket="),
    ("wget", "--post-data|--body-data= --post-file|--body-file= -O|--output-document= -P|--directory-prefix= --header= --user|--password|--http-user|--http-password=
        -U|--user-agent|--referer= -o|--output-file= -a|--append-output= -t|--tries= -T|--timeout= --method= -e|--execute= --no-check-certificate
        --connect-timeout= --waitretry= --secure-protocol= --progress= --max-redirect="),
    ("fetch", "-o|--output= -T|--timeout= --user-agent= --referer="),
    ("nc", "-e|--exec|-c|--sh-exec|--lua-exec= -l|--listen -U|--unixsock -p|--source-port= -s|--source= -w|--wait= -q= -i= -x="),
    ("ssh", "-i= -o= -p= -l= -F= -L= -R= -D= -J= -b= -c= -e= -m= -E= -S= -W="),
    ("autossh", "-M= -i= -o= -p= -l= -F= -L= -R= -D= -J="),
    ("scp sftp", "-i= -o= -P= -l= -F= -J= -b= -c= -S="),
    ("mail mailx sendmail", "-s|--subject= -f= -r="),
    ("aws gsutil rclone", "exact --exclude= --include= --profile= --region="),
    ("git", "exact --git-dir= --work-tree= --namespace= --config-env= -C= -c= -b|--branch= -o|--origin= --depth= -f|--file= --type="),
    ("docker podman nerdctl", "exact -v|--volume= --mount= -H|--host= --context= -e|--env= -p|--publish= -u|--user= -w|--workdir= --name="),
    // The system
    ("useradd adduser", "-s|--shell= -u|--uid= -g|--gid|-G|--groups|--ingroup= --group -d|-h|--home|--home-dir= -b|--base-dir= -c|--comment|--gecos=
        -p|--password= -k|--skel= -K|--key= -e|--expiredate= -f|--inactive= -r|-S|--system -m|--create-home"),
    ("usermod", "-s|--shell= -u|--uid= -g|--gid|-G|--groups= -d|--home= -c|--comment= -p|--password= -e|--expiredate= -f|--inactive= -U|--unlock"),
    ("groupadd addgroup", "-g|--gid= -K|--key= -p|--password= -U|--users="),
    ("gpasswd groupmems", "-a|--add|-M|--members= -d|--delete= -g|--group="),
    ("passwd", "-l|--lock -S|--status -h|--help"),
    ("chsh", "-s|--shell="),
    ("crontab", "-u="),
    ("at batch", "-f= -q= -t="),
    ("visudo", "-c|--check -f|--file="),
    ("systemctl", "-p|--property= -t|--type= -n|--lines= -s|--signal= -H|--host= -M|--machine= --root= --state= -q|--quiet --version
        -o|--output= --job-mode= --kill-whom|--kill-who= --what= --preset-mode= --check-inhibitors= --legend= --timestamp= --message="),
    ("journalctl", "--vacuum-time|--vacuum-size|--vacuum-files="),
    ("dmesg", "-C|--clear -c|--read-clear"),
    ("auditctl", "-e= -w= -k= -a= -F= -S= -p="),
    ("iptables", "-F|--flush -P|--policy= -A|--append|-I|--insert= -j|--jump= -t|--table= -p|--protocol= -m|--match= --to-destination="),
    ("firewall-cmd", "--add-port|--add-service="),
    ("mount umount", "-t|--types= -o|--options= -O|--test-opts= -L|--label= -U|--uuid= -T|--fstab= -N|--namespace="),
    ("gdb", "-p|--pid|-pid="),
    ("dialog whiptail", "exact --output-fd="),
    ("keytool", "exact -importcert|-import -cacerts -keystore= -alias= -file= -storepass= -trustcacerts -noprompt"),
    ("certutil", "-d= -n= -t= -i="),
    ("mkcert", "exact -install|--install"),
    ("apt apt-get apt-cache", "exact -o|--option= -t|--target-release= -c|--config-file="),
    ("dnf yum", "exact -c|--config= --repo= --enablerepo= --disablerepo= -x|--exclude= --setopt= --releasever=
        -d|--debuglevel= -e|--errorlevel= --enable-repo= --disable-repo= --repoid= --from-repo= --repofrompath= --setvar=
        --enableplugin|--enable-plugin= --disableplugin|--disable-plugin= --forcearch= --comment= --store="),
    ("zypper", "exact -c|--config= -r|--repo= --from= -t|--type="),
    ("apk snap flatpak brew", "exact -c|--config= -X|--repository= --repo= --enablerepo= --disablerepo= -x|--exclude= -t|--virtual= --channel="),
    ("dpkg dpkg-query", "exact -i|--install -r|--remove|-P|--purge -s|--status -l|--list -W|--show -f|--showformat="),
    ("rpm rpmquery", "exact -q|--query -i|--install|-U|--upgrade -e|--erase -E|--eval= --qf|--queryformat="),
    ("pacman", "exact -Q|--query -S|--sync -U|--upgrade -R|--remove -s|--search -i|--info -u|--sysupgrade --config= --overwrite= --ignore="),
    ("pip pipx", "exact -i|--index-url= --extra-index-url= -r|--requirement= -c|--constraint= -t|--target= --find-links="),
    ("npm yarn pnpm gem", "exact --registry= --prefix= -L|--location="),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    Attached,
    Value,
    Last,
}

#[derive(Default)]
pub struct Syntax {
    /// `leading`: the first operand ends the options.
    pub is_leading: bool,
    /// `assigns`: but `NAME=value` does not.
    pub assigns: bool,
    /// `shell`: `+x` is an option too, and a value is always the next word.
    pub is_shell: bool,
    /// `tar`: the first word is options even with no dash.
    pub is_tar: bool,
    /// `exact`: long options cannot be abbreviated.
    is_exact: bool,
    options: HashMap<&'static str, (&'static str, Takes)>,
}

impl Syntax {
    pub fn of(program: &str) -> &'static Self {
        static PLAIN: LazyLock<Syntax> = LazyLock::new(Syntax::default);
        static ROWS: LazyLock<HashMap<&str, (&str, OnceLock<Syntax>)>> = LazyLock::new(|| {
            let rows = PROGRAMS.iter().flat_map(|&(names, row)| {
                let names = names.split_whitespace();
                names.map(move |name| (name, (row, OnceLock::new())))
            });
            rows.collect()
        });
        match ROWS.get(program) {
            Some((row, syntax)) => syntax.get_or_init(|| Self::read(row)),
            None => &PLAIN,
        }
    }

    fn read(row: &'static str) -> Self {
        let mut options = HashMap::new();
        for entry in row
            .split_whitespace()
            .filter(|entry| entry.starts_with(['-', '+']))
        {
            let names = entry.trim_end_matches(['=', '?', '.']);
            let takes = match &entry[names.len()..] {
                "=" => Takes::Value,
                "?" => Takes::Attached,
                "." => Takes::Last,
                _ => Takes::Nothing,
            };
            options.extend(names.split('|').map(|name| (name, (names, takes))));
        }
        Self {
            is_leading: among("leading", row),
            assigns: among("assigns", row),
            is_shell: among("shell", row),
            is_tar: among("tar", row),
            is_exact: among("exact", row),
            options,
        }
    }

    /// The option that `name` spells, in full or by a start that no other has.
    pub fn find(&self, name: &str) -> Option<(&'static str, Takes)> {
        self.options.get(name).copied().or_else(|| {
            let abbreviates = !self.is_exact && name.starts_with("--");
            let options = self.options.iter();
            let mut fits = options.filter(|(full, _)| abbreviates && full.starts_with(name));
            let (_, first) = fits.next()?;
            fits.all(|(_, other)| other == first).then_some(*first)
        })
    }
}
