# shellcheck shell=bash disable=SC2016 # quoted text is for another shell
# Tests of taking back a manager's call that failed or was cut short.

a_refused_alternative_leaves_the_users_links_alone() {
    update-alternatives --quiet --install /usr/bin/widget widget /usr/bin/true 5 --slave /usr/bin/gadget gadget /usr/bin/yes
    ln -sfn /usr/bin/false /usr/bin/gadget
    try 2 'sudo update-alternatives --install /usr/bin/widget widget /opt/absent 1'
    is "$(readlink /usr/bin/gadget)" /usr/bin/false
    update-alternatives --quiet --remove-all widget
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
