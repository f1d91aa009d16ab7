# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # quoted text is for the shell that gets it; setup.sh has the variables
# Tests with the umasks, groups, access lists and folders that people have.

sudo_closes_an_open_umask() {
    as_for_real 'chown root: .' 'umask 0; sudo mkdir a; sudo touch a/b'
    as_for_real 'chown root: .' 'umask 077; sudo touch a'
}

roots_umask_shuts_nobody_out() {
    rm -rf /var/lib/lgtmit
    (umask 077; who=root try 0 'touch /opt/widget')
    who=root expect 0 lgtmit uninstall --yes widget
    chmod 700 /var/lib/lgtmit
    try 2 'touch ~/mine; sudo touch /opt/widget; sudo systemctl start absent'
}

root_makes_no_store_in_the_callers_home() {
    who=root expect 2 env HOME=/home/guest SUDO_UID="$(id -u guest)" XDG_STATE_HOME=/home/guest/state lgtmit list
    says 'sudo -H'
}

a_default_list_is_handed_down_and_obeyed() {
    local sudo
    for sudo in '' sudo; do
        prepare "set_list default .; ${sudo:+chown root: .}"
        try 0 "cd /opt/widget; $sudo mkdir a; $sudo touch a/b"
        says 'access list withholds'
        is "$(stat -c %a /opt/widget/a{,/b} | xargs) $(lists /opt/widget/a) $(lists /opt/widget/a/b)" '750 640 2 1'
        expect 0 lgtmit verify widget
        upgrade 0 "$sudo rm -r a; $sudo mkdir a; $sudo touch a/c"
        is "$(stat -c %a /opt/widget/a{,/c} | xargs)" '750 640'
        expect 0 lgtmit uninstall --yes widget
    done
    rmdir /opt/widget
}

a_default_list_above_the_receipts_changes_no_plan() {
    prepare 'install -d -o user -g user state; set_list default state'
    echo 'touch /opt/widget/a' >/srv/site/install
    expect 0 env XDG_STATE_HOME=/opt/widget/state lgtmit install "${flags[@]}" "$site/install"
    is "$(stat -c %a /opt/widget/a) $(lists /opt/widget/a)" '644 0'
    rm -r /opt/widget
}

an_original_comes_back_from_another_disk_without_its_folders_list() {
    mount -t tmpfs tmpfs /opt
    prepare 'echo 0 >a; chown user: a; set_list default .'
    try 0 'cd /opt/widget; rm a'
    expect 0 lgtmit uninstall --yes widget
    is "$(cat /opt/widget/a) $(lists /opt/widget/a)" '0 0'
    umount /opt
}

a_kill_is_settled_only_once_its_disk_is_back_or_given_up() {
    local way
    prepare 'mkdir disk; install -d -o user disk/own'
    echo 'cd /opt/widget/disk; echo new >own/tool; echo new | sudo tee tool; sudo systemctl start slow' >/srv/site/install
    printf '[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/sleep 1\n' >/run/systemd/system/slow.service
    mv /opt/widget/disk /srv/disk
    mkdir /opt/widget/disk
    echo mine | tee /srv/disk/tool >/srv/disk/own/tool
    chown user /srv/disk/own/tool
    for way in 'mount --bind /srv/disk /opt/widget/disk' 'rm /home/user/.local/state/lgtmit/installs/journal/mounts'; do
        mount --bind /srv/disk /opt/widget/disk
        expect 137 bash -c 'lgtmit "$@" & until [ "$(systemctl is-active slow)" = activating ]; do sleep 0.05; done
            kill -KILL $(pgrep -P $!) $!; wait $!' - install "${flags[@]}" "$site/install"
        flock /var/lib/lgtmit/system/lock umount /opt/widget/disk
        expect 3 lgtmit list
        says '/opt/widget/disk: it is not mounted' 'Nothing is installed'
        $way
        expect 0 lgtmit list
        says 'is now undone'
        if umount --quiet /opt/widget/disk; then is "$(cat /srv/disk/{,own/}tool | xargs)" 'mine mine'; fi
    done
    says 'own/tool: it is missing'
    is "$(cat /srv/disk/own/.lgtmit-*.old)" mine
    rm -r /opt/widget /srv/disk /run/systemd/system/slow.service
}

a_folder_in_a_lower_layer_gets_advice_that_works() {
    try 0 'sudo mkdir /opt/widget; sudo touch /opt/widget/a; sudo ln /opt/widget/{a,b}'
    mkdir /mnt/layers
    mount -t tmpfs tmpfs /mnt/layers
    mkdir /mnt/layers/{upper,work}
    cp -a /opt /mnt/layers/lower
    rm -r /opt/widget
    mount -t overlay -o redirect_dir=off,lowerdir=/mnt/layers/lower,upperdir=/mnt/layers/upper,workdir=/mnt/layers/work overlay /opt
    expect 2 lgtmit uninstall --yes widget
    says 'to another name and back'
    mv /opt/widget /opt/other
    mv /opt/other /opt/widget
    expect 0 lgtmit uninstall --yes widget
    [ ! -e /opt/widget ]
    umount /opt /mnt/layers
    rmdir /mnt/layers
}

a_file_that_is_written_into_keeps_its_group_and_grants_no_more() {
    usermod -aG users user
    as_for_real 'echo 0 >a; chown user:users a; chmod 660 a' 'echo 1 >a'
    gpasswd -d user users >/dev/null
    local setup mode
    while read -r mode setup; do
        prepare "echo 0 >a; chown user: a; $setup"
        try 0 'echo 1 >/opt/widget/a'
        says 'Left out' /opt/widget/a
        is "$(stat -c %a /opt/widget/a)" "$mode"
        expect 0 lgtmit uninstall --yes widget
    done <<<$'750 set_list access a\n644 ln a b\n644 chgrp daemon a'
    rm -r /opt/widget
}

a_setgid_folder_hands_down_a_group_that_the_user_is_not_in() {
    as_for_real 'chgrp staff .; chmod 2775 .' 'mkdir -p a/b; touch a/b/c'
}

a_saved_plan_says_which_folder_keeps_its_access() {
    echo 'sudo mkdir -m 700 /opt/widget; sudo touch /opt/widget/a' >/srv/site/install
    expect 0 lgtmit install "${flags[@]}" --name widget --save /tmp/folder.tar "$site/install"
    mkdir /opt/widget
    expect 0 lgtmit apply --yes /tmp/folder.tar --sha256 "$(sha256sum </tmp/folder.tar | cut -c-64)"
    says 'keeps its mode and owner'
    expect 0 lgtmit uninstall --yes widget
    rmdir /opt/widget
}

an_upgrade_sees_into_a_common_folder_that_the_install_made() {
    local who=guest
    prepare :
    try 0 'mkdir -p ~/.config/widget; echo 1 >~/.config/widget/a'
    expect 0 bash -c 'mkdir .config/fish; echo "# mine" >.config/fish/config.fish'
    upgrade 0 'cd ~/.config; echo 2 >widget/a; [ ! -f fish/config.fish ] || echo "set W 1" >>fish/config.fish'
    is "$(cat /home/guest/.config/{widget/a,fish/config.fish})" $'2\n# mine\nset W 1'
    expect 0 lgtmit uninstall --yes widget
    is "$(cat /home/guest/.config/*/*)" '# mine'
    rm -r /home/guest/.config /opt/widget
}

a_users_group_need_not_have_the_users_name() {
    sed -i s/^user:/people:/ /etc/group
    # shellcheck disable=SC2016 # for the script's shell
    try 0 'sudo install -d -o "$USER" -g "$(id -gn)" /opt/widget'
    is "$(stat -c %U:%G /opt/widget)" user:people
    expect 0 lgtmit uninstall --yes widget
    sed -i s/^people:/user:/ /etc/group
}

an_upgrade_removes_a_common_folder_that_nobody_else_uses() {
    prepare :
    try 0 'mkdir ~/bin; echo 1 >~/bin/widget'
    upgrade 0 'rm ~/bin/widget; rmdir ~/bin; echo 2 >a'
    expect 1 test -e /home/user/bin
    expect 0 lgtmit uninstall --yes widget
    rmdir /opt/widget
}

a_script_gets_the_users_own_number() {
    who=guest try 0 'echo $(id -u) $(id -un) $(ls -d /run/user/$UID) >~/widget'
    is "$(cat /home/guest/widget)" "$(id -u guest) guest /run/user/$(id -u guest)"
    who=guest expect 0 lgtmit uninstall --yes widget
}

a_home_below_usr_is_served_and_one_that_the_jail_needs_is_refused() {
    local home
    echo 'mkdir ~/.widget; echo : >>~/.bashrc' >/srv/site/install
    for home in /usr/home/ada /usr/local/people/ada; do
        install -d -o user $home
        expect 0 env HOME=$home lgtmit install "${flags[@]}" --name widget "$site/install"
        is "$(cat $home/.bashrc; stat -c %U $home/.widget)" $':\nuser'
        rm -r "${home%/*}"
    done
    expect 2 env HOME=/tmp lgtmit install "${flags[@]}" "$site/install"
    says 'cannot have its HOME at /tmp'
    expect 0 env HOME=/tmp lgtmit --trace-only --file /srv/site/install
    says 'the script had another'
    echo 'sudo touch /opt/widget' >/srv/site/install
    expect 0 env HOME=/tmp lgtmit install "${flags[@]}" --name widget "$site/install"
    expect 0 env HOME=/tmp lgtmit uninstall --yes widget
    rm -r /tmp/.local
}

a_home_below_usr_keeps_its_content_to_itself() {
    local home given
    echo 'cat ~/notes /usr/home/ada/notes; echo : >>~/notes' >/srv/site/install
    for home in /usr/home/ada /usr/local/lib/home/ada; do
        install -d -o guest $home
        echo private-words >$home/notes
        usermod -d $home guest
        for given in $home /tmp; do
            who=guest expect 0 env HOME="$given" lgtmit --trace-only --file /srv/site/install
            ! grep private-words /tmp/said || fail "$home was shown:"
        done
        rm -r "${home%/*}"
    done
    usermod -d /home/guest guest
}

what_is_left_in_a_temporary_working_folder_is_named() {
    echo 'mkdir -p bin; touch bin/widget' >/srv/site/install
    expect 0 env -C /tmp lgtmit install "${flags[@]}" "$site/install"
    says 'this temporary folder is dropped'
    echo 'rm -r $(mktemp -d)' >/srv/site/install
    expect 0 env -C /tmp lgtmit install "${flags[@]}" "$site/install"
    ! grep 'temporary folder' /tmp/said || fail 'it named /tmp:'
}

a_system_folder_of_the_users_may_be_the_working_folder() {
    share 'chown -R user: .'
    echo 'echo n >n' >/srv/site/install
    expect 0 env -C /usr/share/widget lgtmit install "${flags[@]}" --name widget "$site/install"
    is "$(cat /usr/share/widget/n)" n
    expect 0 lgtmit uninstall --yes widget
    rm -r /usr/share/widget
}

a_mount_is_not_taken_away_with_its_folder() {
    local script
    prepare 'mkdir -p "old/a disk"; chown user old; mount -t tmpfs -o uid=user tmpfs "old/a disk"; echo mine >"old/a disk/db"'
    for script in 'rm -r old' 'rm -r old; mkdir old' 'mv "old/a disk" old/other'; do
        try 1 "cd /opt/widget; $script"
        says '/opt/widget/old/a disk' 'must be unmounted'
    done
    try 0 'cd /opt/widget; mv old older'
    expect 0 lgtmit uninstall --yes widget
    is "$(cat '/opt/widget/old/a disk/db')" mine
    umount '/opt/widget/old/a disk'
    rm -r /opt/widget
}
