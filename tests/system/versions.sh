# shellcheck shell=bash disable=SC2016,SC2028,SC2154 # quoted text is for the script's shell; setup.sh has the variables
# Tests of the system's other steps beside an earlier version, another install, or what the machine had.

# jobs_of LINES prints the command that puts them in the crontab.
jobs_of() { echo "(crontab -l | grep -v widget || true; printf '$1\n') | crontab -"; }

an_account_or_group_stays_with_its_data_which_is_named() {
    local pair data='sudo install -d OWNER -m 750 /var/lib/widget'
    for pair in 'useradd -r widget|-o widget' 'useradd -r -U widget|-g widget' 'groupadd widget|-g widget'; do
        try 0 "sudo ${pair%|*}"
        next "getent group widget || sudo ${pair%|*}; ${data/OWNER/${pair#*|}}"
        touch /var/lib/widget/db
        expect 0 lgtmit uninstall --yes widget
        says /var/lib/widget/db 'files that stay'
        is "$(find /var/lib/widget -nouser -o -nogroup)" ''
        rm /var/lib/widget/db
        expect 0 lgtmit uninstall --yes widget
        is "$(getent passwd widget; getent group widget)" ''
    done
    try 0 "${data/OWNER/-o user}"
    touch /var/lib/widget/db
    expect 0 lgtmit uninstall --yes widget
    expect 0 lgtmit list
    says 'Nothing is installed'
    rm -r /var/lib/widget
}

an_upgrades_cron_lines_take_the_place_of_the_earlier_ones() {
    printf 'MAILTO=""\n1 1 * * * mine\n' | crontab -u user -
    try 0 "(echo 'MAILTO=\"\"'; crontab -l; echo '2 2 * * * widget') | crontab -"
    next "$(jobs_of '3 3 * * * widget')"
    is "$(crontab -u user -l | cut -c1 | xargs)" 'M 1 3'
    expect 0 lgtmit rollback --yes widget
    is "$(crontab -u user -l | cut -c1 | xargs)" 'M 1 2'
    next "$(jobs_of '2 2 * * * widget\n3 3 * * * widget')"
    is "$(crontab -u user -l | cut -c1 | xargs)" 'M 1 2 3'
    expect 0 lgtmit uninstall --yes widget
    is "$(crontab -u user -l | cut -c1 | xargs)" 'M 1'
    crontab -u user -r
}

a_block_of_cron_lines_takes_in_another_installs_line() {
    try 0 "$(jobs_of '2 2 * * * one')"
    beside "$(jobs_of '2 2 * * * one')"
    next "$(jobs_of '2 2 * * * one\n3 3 * * * other')"
    is "$(crontab -u user -l | cut -c1 | xargs)" '2 3'
    expect 0 lgtmit rollback --yes widget
    is "$(crontab -u user -l)" '2 2 * * * one'
    expect 0 lgtmit uninstall --yes widget
    is "$(crontab -u user -l)" '2 2 * * * one'

    try 0 "$(jobs_of '3 3 * * * other\n2 2 * * * one')"
    is "$(crontab -u user -l | cut -c1 | xargs)" '3 2'
    expect 0 lgtmit uninstall --yes gadget
    is "$(crontab -u user -l | cut -c1 | xargs)" '3 2'
    expect 0 lgtmit uninstall --yes widget
    is "$(crontab -u user -l 2>/dev/null)" ''
}

a_shared_cron_line_goes_with_the_last_install_and_an_edited_one_is_named() {
    local lines='2 2 * * * one\n3 3 * * * other'
    try 0 "$(jobs_of "$lines")"
    beside "$(jobs_of '2 2 * * * one')"
    expect 0 lgtmit uninstall --yes widget
    is "$(crontab -u user -l)" '2 2 * * * one'
    expect 0 lgtmit uninstall --yes gadget

    try 0 "$(jobs_of '2 2 * * * one')"
    beside "$(jobs_of '2 2 * * * one')"
    next "$(jobs_of '3 3 * * * other')"
    expect 0 lgtmit uninstall --yes gadget
    expect 0 lgtmit rollback --yes widget
    is "$(crontab -u user -l)" '2 2 * * * one'
    expect 0 lgtmit uninstall --yes widget

    try 0 "$(jobs_of "$lines")"
    beside "$(jobs_of '2 2 * * * one')"
    next "$(jobs_of '4 4 * * * third')"
    expect 0 lgtmit rollback --yes widget
    is "$(crontab -u user -l | cut -c1 | xargs)" '2 3'
    expect 0 lgtmit uninstall --yes widget
    is "$(crontab -u user -l)" '2 2 * * * one'
    expect 0 lgtmit uninstall --yes gadget

    echo '2 2 * * * one' | crontab -u user -
    try 0 "$(jobs_of "$lines")"
    beside "touch ~/gadget; $(jobs_of '2 2 * * * one')"
    expect 0 lgtmit uninstall --yes widget
    expect 0 lgtmit uninstall --yes gadget
    is "$(crontab -u user -l)" '2 2 * * * one'
    crontab -u user -r

    try 0 "$(jobs_of "$lines")"
    crontab -u user -l | sed s/^3/4/ | crontab -u user -
    expect 0 lgtmit uninstall --yes widget
    says 'add lines to your crontab' edited
    crontab -u user -r
}

an_alternative_follows_its_program_and_spares_the_machines() {
    local script='sudo rm -rf /opt/widget-*; sudo install -D /usr/bin/true /opt/widget-N/w
        sudo update-alternatives --install /usr/bin/widget widget /opt/widget-N/w 10'
    try 0 "${script//N/1}"
    next "${script//N/2}"
    is "$(readlink -e /usr/bin/widget)" /opt/widget-2/w
    expect 0 lgtmit rollback --yes widget
    is "$(readlink -e /usr/bin/widget)" /opt/widget-1/w
    next "${script//N/2}"
    expect 0 lgtmit uninstall --yes widget

    ln -s true /usr/bin/widget
    try 2 "${script//N/1}"
    says 'is another link already'
    rm /usr/bin/widget
    update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/true 5
    update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/false 6
    try 2 'sudo update-alternatives --install /usr/local/bin/widget widget /usr/bin/true 9'
    try 0 'sudo update-alternatives --install /usr/bin/widget widget /usr/bin/true 9'
    is "$(readlink -e /usr/bin/widget)" /usr/bin/true
    expect 0 lgtmit uninstall --yes widget
    is "$(readlink -e /usr/bin/widget)" /usr/bin/false
    update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/true 5 --slave /usr/bin/gadget gadget /usr/bin/env
    try 2 'sudo update-alternatives --install /usr/bin/widget widget /usr/bin/true 9'
    says 'further links'
    update-alternatives --quiet --remove-all widget
}

an_account_leaves_the_machines_group_and_is_shared_by_name() {
    local before other
    groupadd --system widget
    before=$(getent group widget)
    try 0 'sudo groupadd -f widget; sudo useradd -r -g widget widget'
    expect 0 lgtmit uninstall --yes widget
    is "$(getent group widget)" "$before"
    groupdel widget

    for other in 'useradd -r -s /usr/sbin/nologin' 'groupadd -f'; do
        try 0 'sudo useradd -r -s /bin/false widget'
        beside "sudo $other widget; sudo install -d -g widget /opt/gadget"
        expect 0 lgtmit uninstall --yes widget
        is "$(stat -c %G /opt/gadget)" widget
        expect 0 lgtmit uninstall --yes gadget
    done
    try 0 'sudo addgroup --system widget; sudo adduser --system --home /var/lib/widget widget'
    is "$(stat -c %U /var/lib/widget)" widget
    expect 0 lgtmit uninstall --yes widget
    try 1 'sudo useradd -r -m -b /var/lib widget'
}

no_login_shell_is_restored_that_has_gone() {
    local script='sudo install /usr/bin/dash /usr/local/bin/N; echo /usr/local/bin/N | sudo tee -a /etc/shells
        sudo chsh -s /usr/local/bin/N user'
    try 0 "${script//N/widget}"
    beside "${script//N/gadget}"
    expect 0 lgtmit uninstall --yes widget
    expect 0 lgtmit uninstall --yes gadget

    try 0 "${script//N/widget}"
    next "${script//N/gadget}"
    next "${script//N/widget}"
    is "$(getent passwd user | cut -d: -f7)" /usr/local/bin/widget
    expect 0 lgtmit uninstall --yes widget
}

a_cron_line_that_was_skipped_or_is_the_users_by_now_stays() {
    local script
    script="[ -e ~/widget ] || $(jobs_of '1 1 * * * once'); echo N >~/widget; $(jobs_of '2 2 * * * widget')"
    try 0 "${script/N/1}"
    next "${script/N/2}"
    is "$(crontab -u user -l | cut -c1 | xargs)" '1 2'
    expect 0 lgtmit uninstall --yes widget

    try 0 "$(jobs_of '2 2 * * * widget')"
    next "$(jobs_of '3 3 * * * widget')"
    (crontab -u user -l; echo '2 2 * * * widget') | crontab -u user -
    expect 0 lgtmit uninstall --yes widget
    is "$(crontab -u user -l)" '2 2 * * * widget'
    crontab -u user -r
}

an_account_in_anothers_group_and_an_alternative_in_home_go_whole() {
    try 0 'sudo groupadd -f gadget'
    beside 'sudo useradd -r -U gadget'
    expect 0 lgtmit uninstall --yes gadget
    expect 0 lgtmit uninstall --yes widget
    try 0 'install /usr/bin/true ~/widget; sudo update-alternatives --install /usr/bin/widget widget ~/widget 1'
    expect 0 lgtmit uninstall --yes widget
}

a_group_stays_for_later_members_and_goes_with_the_last_install_that_uses_it() {
    local other
    try 0 'sudo groupadd -f widget; sudo usermod -aG widget user'
    gpasswd --add guest widget >/dev/null
    expect 0 lgtmit uninstall --yes widget
    says 'gained members'
    is "$(getent group widget | cut -d: -f4)" guest
    gpasswd --delete guest widget >/dev/null
    expect 0 lgtmit uninstall --yes widget

    for other in 'useradd -r -U widget' 'useradd -r -g widget gadget' 'usermod -aG widget user'; do
        try 0 'sudo groupadd -f widget'
        beside "sudo $other"
        expect 0 lgtmit uninstall --yes widget
        says 'gadget needs it'
        expect 0 lgtmit uninstall --yes gadget
        is "$(getent group widget)" ''
    done
}
