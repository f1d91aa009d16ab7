# shellcheck shell=bash disable=SC2016,SC2154 # quoted text is for another shell; setup.sh has the variables
# Tests of taking back a manager's call that failed or was cut short.

a_refused_alternative_leaves_the_users_links_alone() {
    update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/true 5 --slave /usr/bin/gadget gadget /usr/bin/yes
    ln -sfn /usr/bin/false /usr/bin/gadget
    try 2 'sudo update-alternatives --install /usr/bin/widget widget /opt/absent 1'
    is "$(readlink /usr/bin/gadget)" /usr/bin/false
    update-alternatives --quiet --remove-all widget
}

links_that_were_set_by_hand_outlast_an_alternative() {
    local link offer='sudo update-alternatives --install /usr/bin/widget widget /usr/bin/env 9'
    for link in /usr/bin/gadget /etc/alternatives/gadget; do
        update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/true 5 --slave /usr/bin/gadget gadget /usr/bin/yes
        ln -sfn /usr/bin/false $link
        try 2 "$offer; sudo systemctl start absent"
        is "$(realpath /usr/bin/{widget,gadget} | xargs)" '/usr/bin/true /usr/bin/false'
        update-alternatives --quiet --remove-all widget
    done
    update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/true 15 --slave /usr/bin/gadget gadget /usr/bin/yes
    cp /usr/bin/true /opt/gone
    update-alternatives --quiet --install /usr/bin/widget widget /opt/gone 20 --slave /usr/bin/gadget gadget /usr/bin/false
    rm /opt/gone
    try 0 "$offer"
    is "$(realpath /usr/bin/gadget)" /usr/bin/yes
    expect 0 lgtmit uninstall --yes widget
    update-alternatives --quiet --remove-all widget
    try 0 "$offer"
    ln -sfn /usr/bin/false /usr/bin/widget
    expect 0 lgtmit uninstall --yes widget
    is "$(readlink /usr/bin/widget)" /usr/bin/false
    rm /usr/bin/widget
}

an_account_comes_back_with_its_number_and_the_groups_that_are_left() {
    local uid
    try 0 'sudo useradd -r widget'
    uid=$(id -u widget)
    useradd -r later
    groupadd mine
    usermod -aG mine,audio widget
    mv /usr/sbin/userdel /tmp/userdel
    printf '#!/bin/sh\n/tmp/userdel "$@"; kill -KILL $(cat /tmp/pid) $PPID\n' | install /dev/stdin /usr/sbin/userdel
    expect 137 bash -c 'lgtmit uninstall --yes widget & echo $! >/tmp/pid; wait $!'
    mv /tmp/userdel /usr/sbin/userdel
    groupdel mine
    expect 0 lgtmit list
    is "$(id -u widget) $(id -Gn widget)" "$uid widget audio"
    expect 0 lgtmit uninstall --yes widget
    userdel later
}

a_tool_that_is_killed_between_two_files_leaves_neither_changed() {
    mv /usr/bin/gpasswd /tmp/gpasswd
    printf '%s\n' '#!/bin/sh' 'cp /etc/group /tmp/group; /tmp/gpasswd "$@"; cp /tmp/group /etc/group' \
        'mv /tmp/gpasswd /usr/bin/gpasswd; kill -KILL $$' | install /dev/stdin /usr/bin/gpasswd
    try 2 'sudo usermod -aG audio user'
    says 'killed by signal 9'
}

a_package_manager_that_is_killed_is_not_said_to_have_changed_nothing() {
    kill_while_unpacking() {
        mkdir -p /tmp/widget-cut/DEBIAN
        printf '#!/bin/sh\n/tmp/cut\n' | install /dev/stdin /tmp/widget-cut/DEBIAN/preinst
        printf '#!/bin/sh\n%s\n' 'dpkg=$(ps -o ppid= $PPID); apt=$(ps -o ppid= $dpkg)' "kill -KILL $1" | install /dev/stdin /tmp/cut
        (cd /srv/site && package widget-cut 'Section: misc' true)
        try 3 "cd /tmp; curl -fsSO $site/widget-cut.deb; sudo dpkg -i widget-cut.deb"
        dpkg --purge --force-remove-reinstreq widget-cut &>/dev/null
    }
    kill_while_unpacking '$apt $dpkg'
    says 'Run `sudo dpkg --configure -a`'
    kill_while_unpacking '$dpkg'
    says 'Kept: widget-cut.deb'
}
