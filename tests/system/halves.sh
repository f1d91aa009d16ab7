# shellcheck shell=bash disable=SC2154 # setup.sh has the variables
# Tests of which half takes a step. Each works in /opt/widget.

both_halves_replace_files_in_one_folder() {
    as_for_real 'echo 0 >a; echo 1 >b; chown user: b' 'rm -f a; echo 2 >a; echo 3 >b'
}

root_uses_a_folder_that_the_user_could_not_see_and_replaces_no_such_file() {
    local script='sudo mkdir -p /opt/widget/a/b/c; echo 1 | sudo tee /opt/widget/a/b/c/d' setup
    prepare 'chown root: .; chmod 700 .; mkdir -p a/b; chmod 700 a'
    try 0 "$script"
    says '/opt/widget/a: it was there already'
    is "$(cat /opt/widget/a/b/c/d) $(stat -c %a /opt/widget/a)" '1 700'
    expect 0 lgtmit uninstall --yes widget
    is "$(find /opt/widget -printf '%f ')" 'widget a b '
    for setup in 'mkdir -m 777 a' 'install -d -o guest a' 'ln -s /opt a' 'mkdir -p a/b/c; echo 0 >a/b/c/d'; do
        prepare "chown root: .; chmod 700 .; $setup"
        try 2 "$script"
        says 'root finds it where you cannot look'
    done
    is "$(cat /opt/widget/a/b/c/d)" 0
    rm -r /opt/widget
}

a_chain_of_moves_is_in_one_half() {
    as_for_real 'echo 0 >a; echo 1 >b; chown user: a' 'mv b c; mv a b; echo 2 >a'
}

a_folder_that_root_takes_from_the_user_is_uninstalled_at_once() {
    as_for_real 'echo 0 >a; chown user: a' 'echo 1 >a; sudo chown root .'
    as_for_real 'install -d -o user -g user a' 'echo 1 >a/b; chmod 700 .; sudo chown root .'
    as_for_real 'chown root .; install -d -o user -g user a' 'echo 1 >a/b; sudo chmod 705 .'
}

an_upgrade_replaces_what_the_user_cannot_read_only_by_force() {
    prepare 'chown root: .'
    try 0 'cd /opt/widget; sudo mkdir -m 700 a; sudo mkdir a/b; echo 1 | sudo tee a/b/c d; sudo chmod 600 d'
    upgrade 1 'sudo mkdir -p a/b; echo 2 | sudo tee a/b/c d; sudo chmod 600 d'
    says 'you cannot read it'
    upgrade 0 'sudo mkdir -p a/b; echo 2 | sudo tee a/b/c d; sudo chmod 600 d' --force
    is "$(cat /opt/widget/{a/b/c,d})" $'2\n2'
    expect 0 lgtmit uninstall --yes widget
    rmdir /opt/widget
}

a_tree_with_a_folder_of_anothers_is_roots_to_delete_or_copy() {
    as_for_real 'install -d -o user -g user a; echo 0 >a/b' 'sudo cp -a a a.bak'
    as_for_real 'chown root: .' 'sudo mkdir -p a/b/c; sudo touch a/b/c/d; sudo chown user:user a a/b; sudo chown root:root a/b/c' \
        'sudo rm -r a/b'
}

an_original_that_only_root_can_delete_stops_no_later_command() {
    local store=/home/user/.local/state/lgtmit/installs
    prepare 'install -d -o user -g user a'
    try 0 'cd /opt/widget; rmdir a; echo 1 >a'
    (cd "$store"/receipts/widget*/kept/* && mkdir roots && touch roots/file)
    echo 2 >/opt/widget/a
    expect 3 lgtmit uninstall --yes --purge widget
    says left-of-widget 'only root can delete'
    expect 0 lgtmit list
    rm -r /opt/widget "$store"/left-of-widget*
}

what_root_gave_the_user_waits_for_another_install_in_it() {
    local setup
    for setup in 'chown root: .' 'chown root: .; mkdir a'; do
        prepare "$setup"
        try 0 'cd /opt/widget; sudo mkdir -p a; sudo chown user:user a; echo 1 >a/shared'
        echo 'cd /opt/widget; echo 2 >a/shared; echo 2 >a/own' >/srv/site/install
        expect 0 lgtmit install "${flags[@]}" --name other "$site/install"
        expect 0 lgtmit uninstall --yes widget
        says '/opt/widget/a: other needs it'
        expect 0 lgtmit verify other
        expect 0 lgtmit uninstall --yes other
        expect 0 lgtmit uninstall --yes widget
        is "$(find /opt/widget ! -user root -o -type f)" ''
    done
    rm -r /opt/widget
}

a_refusal_by_sudo_removes_no_version() {
    prepare :
    try 0 'cd /opt/widget; sudo touch /opt/roots; echo 1 >a'
    upgrade 0 'echo 2 >a'
    mv /etc/sudoers.d/users /tmp
    expect 2 lgtmit uninstall --yes widget
    mv /tmp/users /etc/sudoers.d
    is "$(cat /opt/widget/a)" 2
    expect 0 lgtmit uninstall --yes widget
    rmdir /opt/widget
}

two_installs_of_one_program_go_in_either_order() {
    local names name
    for names in 'one two one' 'two one'; do
        for name in one two; do
            echo 'echo 1 | sudo tee /usr/local/bin/widget' >/srv/site/install
            expect 0 lgtmit install "${flags[@]}" --name $name "$site/install"
        done
        for name in $names; do
            is "$(cat /usr/local/bin/widget)" 1
            expect 0 lgtmit uninstall --yes "$name"
        done
    done
}

force_after_a_rollback_spares_the_original() {
    prepare 'echo mine >a; chown user: a'
    try 0 'echo 1 >/opt/widget/a'
    upgrade 0 'echo 2 >a'
    echo 3 >/opt/widget/a
    expect 0 lgtmit rollback --yes widget
    expect 0 lgtmit uninstall --yes --force widget
    is "$(cat /opt/widget/a)" mine
    rm -r /opt/widget
}
