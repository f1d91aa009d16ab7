# shellcheck shell=bash disable=SC2016,SC2154 # quoted text is for the script's shell; setup.sh has the variables
# Tests of whose the result of a step is. Each works in /opt/widget.

roots_half_makes_each_thing_in_a_folder_of_the_users_its_makers() {
    as_for_real 'chgrp daemon .; echo 0 | tee a >b' 'rm -f a b; echo 1 >a; echo 1 | sudo tee b'
    as_for_real 'chown root: .; mkdir a' 'sudo chown user a; touch a/b; sudo touch a/c'
    local command
    for command in 'sudo install /usr/bin/true a/b' 'sudo sed -i s/0/1/ a/b' 'echo 1 | sudo tee a/b'; do
        as_for_real 'chown root: .' 'sudo install -d -o user a; echo 0 | sudo tee a/b' "$command"
    done
    as_for_real 'echo 0 >a' 'rm -f a; echo 1 >a'
    as_for_real 'mkdir a' 'sudo chown user:user a; mkdir a/b; echo 1 >a/b/c; ln -s b a/l'
    as_for_real 'install -d -m 555 -o user -g user a' 'echo 1 | sudo tee a/b'
}

a_file_keeps_its_owner_if_it_is_written_into_and_not_if_it_is_replaced() {
    local setup='chown root: .; echo 0 | tee a b >c; chown daemon:daemon a c; chgrp daemon b'
    as_for_real "$setup" 'echo 1 | sudo tee a b d; sudo install d c'
    as_for_real 'echo 0 >a' 'echo 1 | sudo tee a'
}

an_edit_through_sudo_changes_no_owner() {
    local owner
    for owner in root:root daemon:adm user:adm; do
        as_for_real "chown root: .; echo 0 >a; chown $owner a" "sudo sed -i '\$ a 1' a; sudo sed -i '\$ a 2' a"
    done
    as_for_real 'chown root: .; echo 0 >a; chown daemon:adm a' "sudo sed -i.bak '\$ a 1' a"
    who=root as_for_real 'echo 0 >a; chown root:adm a' "sed -i '\$ a 1' a"
    as_for_real 'chown root: .; echo 0 >a; chown daemon:adm a' "sudo sed -i '\$ a 1' a; sudo chown root:root a"
}

a_named_owner_holds_though_it_seemed_the_owner_already() {
    as_for_real 'chown root: .; echo 0 >a; chown user: a' 'echo 1 | sudo tee b; sudo chown user:user b; sudo mv b a'
    as_for_real 'chown root: .; install -d -o nobody a' 'sudo install -d -o root -g root a'
    local script='sudo mkdir -p a; sudo chown nobody a; echo N | sudo tee a/c; sudo chown root:root a/c; sudo mv a/c a/b'
    as_for_real 'chown root: .' "${script/N/1}" "${script/N/2}"
}

an_upgrades_edit_keeps_the_owner() {
    local owner
    for owner in user:user nobody:nogroup; do
        as_for_real 'chown root: .' "sudo mkdir a; echo 0 | sudo tee a/b; sudo chown $owner a/b" 'sudo sed -i s/0/1/ a/b'
    done
}

programs_that_copy_or_compare_owners_are_told_the_right_ones() {
    local command
    for command in 'sudo sed -i s/0/1/ a/b' 'sudo cp -a a c' 'sudo gzip -n a/b' \
        'sudo mkdir c; sudo tar -C a -c . | sudo tar -C c -x' \
        'sudo chown nobody a/b; sudo mv a c; sudo sed -i s/0/1/ c/b' \
        'd=$(sudo mktemp -d); sudo cp -r a "$d"; sudo mv "$d"/a "$d"/c; sudo cp -a "$d"/c .' \
        'sudo chown nobody a; sudo sed -i s/0/1/ a/b; sudo chown root a' \
        'sudo install -d -o nobody -g nogroup c; sudo install -d -o root -g root c/d' \
        'f=$(mktemp); sudo cp -p "$f" c' \
        'sudo install -d -o user -g user c; touch c/d' \
        'sudo install -d -o user -g user c; sudo mv c d; touch d/e'; do
        as_for_real 'chown root: .' "sudo mkdir a; echo 0 | sudo tee a/b; $command"
    done
}

the_machines_programs_and_devices_are_roots_to_whoever_copies_them() {
    local script='sudo cp -p /usr/bin/zcat a; sudo cp -p /dev/null b; sudo touch c; sudo chown --reference=/usr/bin/env c
        stat -Lc %U /usr /usr/lib /usr/bin/env /proc | sudo tee d'
    as_for_real 'chown root: .' "$script"
    who=root as_for_real 'chown root: .' "${script//sudo /}"
}

a_program_that_is_given_away_loses_its_set_id_bits() {
    as_for_real 'chown root: .; install -o daemon -m 6755 /usr/bin/true a' 'sudo chown root a'
    as_for_real 'chown root: .; install -g shadow -m 2755 /usr/bin/true a' 'sudo chgrp disk a'

    # It gets them only after the plan is saved.
    prepare 'chown root: .; install -o daemon /usr/bin/true a'
    echo 'sudo chown root /opt/widget/a' >/srv/site/install
    expect 0 lgtmit install "${flags[@]}" --name widget --save /tmp/set-id.tar "$site/install"
    chmod u+s /opt/widget/a
    expect 0 lgtmit apply --yes /tmp/set-id.tar --sha256 "$(sha256sum </tmp/set-id.tar | cut -c-64)"
    is "$(stat -c '%a %U' /opt/widget/a)" '755 root'
    expect 0 lgtmit uninstall --yes widget

    is "$(stat -c '%a %U' /opt/widget/a)" '4755 daemon'
    try 1 'sudo chown root /opt/widget/a; sudo chmod u+s /opt/widget/a'
    says setuid
    rm -r /opt/widget
}

a_program_that_another_could_write_gets_no_set_id_bit_back() {
    local script
    for script in 'chown user' 'chgrp user' 'chmod 777'; do
        prepare 'chown root: .; install -m 4775 /usr/bin/true a'
        try 0 "sudo $script /opt/widget/a"
        expect 0 cp /usr/bin/id /opt/widget/a
        expect 0 lgtmit uninstall --yes widget
        says 'without its set-id bits'
        is "$(stat -c '%a %U:%G' /opt/widget/a)" '775 root:root'
    done
    as_for_real 'chown root: .; install -m 2644 /dev/null a' 'sudo chgrp adm a'
}

a_named_owner_holds_where_something_is_replaced() {
    as_for_real 'chown root: .; echo 0 >a; chown user: a' 'echo 1 | sudo tee a; sudo chown root:root a'
    as_for_real 'echo 0 >a' 'echo 1 >b; sudo install -o nobody -g nogroup b a'
    as_for_real 'chown root: .; mkdir a; touch a/old' 'sudo rm -r a; sudo mkdir a; sudo chown user:user a; echo 1 >a/b'
}

a_saved_plan_keeps_roots_files_roots_in_a_folder_of_the_users() {
    prepare 'touch a'
    echo 'sudo install /usr/bin/true /opt/widget/a' >/srv/site/install
    expect 0 lgtmit install "${flags[@]}" --name widget --save /tmp/owner.tar "$site/install"
    expect 0 lgtmit apply --yes /tmp/owner.tar --sha256 "$(sha256sum </tmp/owner.tar | cut -c-64)"
    is "$(stat -c %U:%G /opt/widget/a)" root:root
    expect 0 lgtmit uninstall --yes widget
    rm -r /opt/widget
}

the_view_names_each_owner_in_a_new_folder() {
    try 0 'sudo mkdir /opt/widget; sudo touch /opt/widget/{a,b}; sudo chown nobody /opt/widget/b
        sudo install -g www-data -m 775 /usr/bin/true /opt/widget/c'
    says 'parts owned by :www-data and nobody' 'its group can write'
    expect 0 lgtmit uninstall --yes widget
}

an_upgrade_knows_and_changes_owners() {
    as_for_real 'chown root: .' 'sudo mkdir a; sudo chown user:user a; echo 1 >a/b' 'echo 2 >a/b; mkdir a/c'
    as_for_real 'chown root: .' 'sudo mkdir a; sudo touch a/b' 'sudo chown nobody a'
    as_for_real 'chown root: .' 'sudo touch a b; sudo chown nobody a b' 'echo 1 | sudo tee a; sudo install a b'
}

each_thing_in_a_new_folder_is_its_makers() {
    local command
    for command in 'sudo touch a/b; sudo chown nobody a; sudo mkdir a/c; sudo ln -s b a/d' \
        'sudo chown nobody a; sudo -u nobody mkdir a/b; sudo -u nobody touch a/b/c; sudo touch a/b/d' \
        'sudo chown user a; mkdir a/b; touch a/b/c; sudo touch a/d; sudo chown root a' \
        'sudo chown user a; d=$(mktemp -d); echo 0 >"$d"/c; mv "$d" a/b; echo 1 | sudo tee -a a/b/c' \
        'sudo chown user:nogroup a; sudo chmod g+s a; mkdir a/b; echo 0 | sudo tee a/b/c; sudo sed -i s/0/1/ a/b/c' \
        'cd "$(mktemp -d)"; mkdir b; touch b/c; sudo mv b /opt/widget/a; sudo chown user /opt/widget/a' \
        'sudo touch a/b; sudo ln a/b a/c; sudo chown nobody a/b; sudo ln a/b a/d'; do
        as_for_real 'chown root: .' "sudo mkdir a; $command"
    done
}

a_file_that_is_given_away_is_so_under_each_of_its_names() {
    who=root as_for_real 'chown root: .' 'mkdir a; cd a; echo 0 >b; ln b c; chown nobody c'
    as_for_real 'chown root: .' 'cd "$(mktemp -d)"; mkdir a; echo 0 >a/b; ln a/b a/c; sudo chown nobody a/c; sudo cp -a a /opt/widget'
}

the_systems_own_accounts_can_be_named() {
    as_for_real 'chown root: .' 'sudo install -d -o www-data -g staff a; sudo -u www-data mkdir -m 755 a/b; sudo touch a/c; sudo chgrp tty a/c' \
        'sudo -u www-data mkdir -m 755 a/d; sudo chown daemon: a/c'
}

an_account_can_write_in_its_folder_on_the_machine_and_the_user_cannot() {
    local setup='chown root: .; install -d -o daemon -g daemon a; echo 0 >a/b; chown daemon: a/b'
    as_for_real "$setup" 'if touch a/c || sudo -u daemon touch c; then exit 1; fi; sudo -u daemon mkdir -m 755 a/d a/d/e'
    as_for_real "$setup" 'echo 1 | sudo -u daemon tee a/b'
    who=root as_for_real "$setup; mkdir a/roots" 'runuser -u daemon -- mkdir -m 755 a/roots/c || runuser -u daemon -- mkdir -m 755 a/c'
}

a_new_account_makes_files_in_its_primary_group() {
    try 0 'sudo useradd -r -g nogroup widget; sudo install -d -o widget /opt/widget; sudo -u widget touch /opt/widget/a'
    is "$(stat -c %U:%G /opt/widget/a)" widget:nogroup
    expect 0 lgtmit uninstall --yes widget
}

a_download_that_root_moves_into_its_folder_is_roots() {
    local to first
    for to in /opt/widget /usr/local/lib/widget; do
        for first in : 'sudo touch /tmp/first'; do
            try 0 "$first; cd \$(mktemp -d); mkdir -p a/{b,given}; touch a/{b,given}/c d; ln -s b a/e
                sudo chown user a/given; sudo mv a $to; sudo mv d $to; chmod +x $to/d"
            is "$(cd $to && find . ! -user root -printf '%p ')$(stat -c %a $to/d)" './given ./given/c 755'
            expect 0 lgtmit uninstall --yes widget
        done
    done
}

a_new_top_folder_can_be_moved_away() {
    as_for_real 'chown root: .' 'sudo mkdir /widget; sudo touch /widget/b; sudo chown nobody /widget/b; sudo mv /widget a'
}

naming_the_owner_that_a_file_has_is_no_upgrade() {
    local script='cd /opt/widget; sudo mkdir -p a; sudo chown user: a; echo 1 >a/b; sudo chown user: a/b'
    prepare :
    try 0 "$script"
    upgrade 0 "$script # again"
    says 'up to date'
    expect 0 lgtmit uninstall --yes widget
    rmdir /opt/widget
}

what_root_trusts_is_not_given_away() {
    try 1 'sudo python3 -c "import shutil; shutil.chown(\"/etc/profile.d\", \"user\")"'
    says 'lets others than root write /etc/profile.d'
    try 1 'sudo chgrp staff /etc/profile.d; sudo chmod g+w /etc/profile.d'
    says 'lets others than root write /etc/profile.d'
    try 0 'sudo chown user /usr/share/doc'
    says '/usr/share/doc: it is there already, and keeps its mode and owner'
}

owners_follow_an_exchange() {
    # `mv --exchange` needs coreutils 9.5.
    local swap="sudo python3 -Bc 'import ctypes; exit(ctypes.CDLL(None).renameat2(-100, b\"a\", -100, b\"d\", 2))'"
    as_for_real 'chown root: .' "sudo mkdir a d; sudo touch a/1 d/2; sudo chown -R daemon: a; sudo chown bin d/2; $swap"
    as_for_real 'chown root: .' "echo 1 | sudo tee a; echo 2 | sudo tee d; sudo chown daemon d; $swap"
    as_if_plain "cd \$w; $swap"
}
