# shellcheck shell=bash disable=SC2016,SC2028,SC2154 # quoted text is for the script's shell; setup.sh has the variables
# Tests of units beside an earlier version, another install, or what the machine had.

# unit NAME LINES prints the commands that write that unit.
unit() { echo "printf '[Service]\n$2\n[Install]\nWantedBy=multi-user.target\n' | sudo tee /etc/systemd/system/$1.service; sudo systemctl daemon-reload"; }

sleepers() { pgrep -afx '/usr/bin/sleep 99.' | cut -d' ' -f3 | xargs; }

a_reload_is_no_restart() {
    local pid
    pid=$(systemctl show --value -p MainPID dbus)
    try 0 'sudo touch /opt/widget; sudo systemctl reload dbus'
    expect 0 lgtmit uninstall --yes widget
    is "$(systemctl show --value -p MainPID dbus)" "$pid"
}

an_upgraded_unit_is_restarted_and_is_stopped_before_its_files_go() {
    local script
    script="! systemctl is-active -q widget || sudo systemctl stop widget
        printf '#!/bin/sh\necho N >/run/stopped\n' | sudo install /dev/stdin /usr/local/bin/widget
        $(unit widget 'ExecStart=/usr/bin/sleep 99N\nExecStop=/usr/local/bin/widget'); sudo systemctl enable --now widget"
    try 0 "${script//N/1}"
    next "${script//N/2}"
    is "$(sleepers)" 992
    echo "sudo systemctl stop widget; $(unit widget 'ExecStart=/usr/bin/sleep 993'); ! systemctl is-enabled widget || sudo systemctl start widget" >/srv/site/install
    expect 1 lgtmit upgrade "${flags[@]}" widget
    rm /run/stopped
    expect 0 lgtmit uninstall --yes widget
    is "$(cat /run/stopped)" 2
}

a_unit_that_an_upgrade_brought_down_comes_back_with_a_rollback_or_a_mended_version() {
    local script
    script="$(unit widget 'Restart=always\nExecStart=/usr/bin/sleep 99N'); sudo systemctl enable widget; sudo systemctl restart widget"
    break_it() { next "${script//N/x}"; timeout 20 sh -c 'until systemctl -q is-failed widget; do sleep 0.1; done'; }
    try 0 "${script//N/1}"
    break_it
    expect 0 lgtmit rollback --yes widget
    is "$(sleepers)" 991
    break_it
    next "${script//N/3}"
    is "$(sleepers)" 993
    break_it
    next "$(unit widget 'ExecStart=/usr/bin/sleep 994'); sudo systemctl enable --now widget"
    is "$(sleepers)" 994
    expect 0 lgtmit rollback --yes widget
    timeout 20 sh -c 'until systemctl -q is-failed widget; do sleep 0.1; done'
    expect 0 lgtmit rollback --yes widget
    is "$(sleepers)" 993
    systemctl stop widget
    next "${script//N/5}"
    is "$(sleepers)" ''
    systemctl start widget
    break_it
    expect 0 lgtmit uninstall --yes widget
    is "$(grep -c Kept /tmp/said)$(sleepers)" 0
    systemctl reset-failed
}

a_unit_that_fails_when_it_is_stopped_stays_stopped() {
    local script pair
    for pair in 143:stop '1:disable --now'; do
        script="printf '#!/bin/sh\ntrap \"exit ${pair%:*}\" TERM; sleep 99N & wait\n' | sudo install /dev/stdin /usr/local/bin/widget
            $(unit widget 'ExecStart=/usr/local/bin/widget\nExecStartPost=/usr/bin/sleep 0.2'); sudo systemctl enable widget; sudo systemctl restart widget"
        try 0 "${script//N/1}"
        next "${script//N/2}"
        sh -c "systemctl --quiet ${pair#*:} widget"
        is "$(systemctl is-active widget)" failed
        expect 0 lgtmit rollback --yes widget
        echo "${script//N/3}" >/srv/site/install
        expect 0 lgtmit upgrade "${flags[@]}" widget
        is "$(sleepers)" ''
        expect 0 lgtmit uninstall --yes widget
        systemctl reset-failed
    done
}

a_unit_is_enabled_by_its_file_and_unmasked_only_if_it_is_not_masked() {
    try 0 "$(unit widget 'ExecStart=/usr/bin/sleep 991'); sudo systemctl daemon-reexec
        sudo systemctl unmask widget; sudo systemctl enable --now /etc/systemd/system/widget.service"
    is "$(sleepers) $(systemctl is-enabled widget)" '991 enabled'
    expect 0 lgtmit uninstall --yes widget
    try 1 'sudo touch /opt/widget.service; sudo systemctl enable /opt/widget.service'
    systemctl --quiet mask widget
    try 1 'sudo systemctl unmask widget'
    systemctl --quiet unmask widget
}

a_unit_that_an_upgrade_drops_is_ended_and_a_rollback_brings_it_back() {
    local ending
    for ending in : 'sudo systemctl disable --now widget'; do
        try 0 "$(unit widget 'ExecStart=/usr/bin/sleep 991'); sudo systemctl enable --now widget"
        next "$ending; sudo rm -f /etc/systemd/system/widget.service; $(unit gadget 'ExecStart=/usr/bin/sleep 992'); sudo systemctl enable --now gadget"
        is "$(sleepers)" 992
        expect 0 lgtmit rollback --yes widget
        is "$(sleepers) $(systemctl is-enabled widget)" '991 enabled'
        expect 0 lgtmit uninstall --yes widget
    done
}

a_unit_that_was_only_enabled_is_stopped_and_one_that_was_linked_stays_so() {
    try 0 "$(unit widget 'ExecStart=/usr/bin/sleep 991'); sudo systemctl enable widget"
    systemctl start widget
    expect 0 lgtmit uninstall --yes widget
    is "$(sleepers)" ''

    printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nWantedBy=multi-user.target\n' >/opt/mine.service
    systemctl --quiet link /opt/mine.service
    try 0 'sudo systemctl enable mine'
    expect 0 lgtmit uninstall --yes widget
    is "$(readlink /etc/systemd/system/mine.service)" /opt/mine.service
    rm /opt/mine.service /etc/systemd/system/mine.service
    try 1 "$(unit widget ExecStart=/usr/bin/true); sudo systemctl start widget; sudo systemctl stop widget"
}

the_machines_unit_is_not_restarted_or_stopped() {
    local pid script='sudo systemctl enable --now mine; echo N >~/widget'
    printf '[Service]\nExecStart=/usr/bin/sleep 991\n[Install]\nWantedBy=multi-user.target\n' >/usr/lib/systemd/system/mine.service
    systemctl start mine
    pid=$(systemctl show --value -p MainPID mine)
    try 0 "${script/N/1}"
    next "${script/N/2}"
    echo 'sudo systemctl stop mine' >/srv/site/install
    expect 1 lgtmit upgrade "${flags[@]}" widget
    expect 0 lgtmit uninstall --yes widget
    try 0 "$(unit mine 'ExecStart=/usr/bin/sleep 992'); sudo systemctl enable mine"
    expect 0 lgtmit uninstall --yes widget
    is "$(systemctl show --value -p MainPID mine)" "$pid"
    systemctl stop mine
    rm /usr/lib/systemd/system/mine.service
}

a_unit_ends_with_its_last_file_and_not_with_a_move() {
    try 0 "$(unit widget@ 'ExecStart=/usr/bin/sleep 991'); sudo systemctl enable --now widget@a"
    next 'sudo mkdir -p /usr/local/lib/systemd/system; sudo mv /etc/systemd/system/widget@.service /usr/local/lib/systemd/system'
    is "$(sleepers)" 991
    next 'sudo rm /usr/local/lib/systemd/system/widget@.service'
    is "$(sleepers)" ''
    expect 0 lgtmit uninstall --yes widget
}

no_unit_runs_on_without_its_file() {
    try 0 "printf '[Socket]\nListenStream=/run/widget\nRemoveOnStop=yes\n' | sudo tee /etc/systemd/system/widget.socket
        $(unit widget 'ExecStart=/usr/bin/sleep 991'); sudo systemctl start widget.socket"
    systemctl start widget.service
    expect 0 lgtmit uninstall --yes widget
    is "$(sleepers)" ''

    try 0 "$(unit widget 'ExecStart=/usr/bin/sleep 991'); sudo systemctl start widget"
    beside 'sudo systemctl start widget'
    expect 0 lgtmit uninstall --yes widget
    is "$(sleepers)" ''
    expect 0 lgtmit uninstall --yes gadget
}

a_users_unit_is_restarted_after_roots_files_and_never_without_its_manager() {
    local script command
    loginctl enable-linger user
    systemctl start user@1000
    script="printf '#!/bin/sh\nexec /usr/bin/sleep 99N\n' | sudo install /dev/stdin /usr/local/bin/widget
        mkdir -p ~/.config/systemd/user; cd ~/.config/systemd/user
        printf '[Service]\nExecStart=/usr/local/bin/widget\nExecStartPost=/usr/bin/sleep 0.2\n[Install]\nWantedBy=default.target\n' >widget.service
        systemctl --user enable \$PWD/widget.service; systemctl --user restart widget"
    try 0 "${script//N/1}"
    next "${script//N/2}"
    echo "${script//N/3}" >/srv/site/install
    for command in 'rollback --yes' 'uninstall --yes' "upgrade ${flags[*]}"; do
        expect 2 sh -c "env -u XDG_RUNTIME_DIR lgtmit $command widget"
        says 'out of reach'
    done
    expect 0 env -u XDG_RUNTIME_DIR lgtmit verify widget
    is "$(sleepers)" 992
    expect 0 lgtmit rollback --yes widget
    is "$(sleepers)" 991
    expect 0 lgtmit uninstall --yes widget
    is "$(sleepers)" ''
    loginctl disable-linger user
}

a_socket_is_restarted_while_its_service_runs() {
    local script
    script="printf '[Socket]\nListenStream=/run/widget\nRemoveOnStop=yes\n' | sudo tee /etc/systemd/system/widget.socket
        $(unit widget 'ExecStart=/usr/bin/sleep 99N'); sudo systemctl stop widget.service widget.socket
        sudo systemctl start widget.socket widget.service"
    try 0 "${script//N/1}"
    next "${script//N/2}"
    is "$(sleepers) $(systemctl is-active widget.socket)" '992 active'
    expect 0 lgtmit rollback --yes widget
    is "$(sleepers) $(systemctl is-active widget.socket)" '991 active'
    expect 0 lgtmit uninstall --yes widget
}

a_service_that_an_upgrade_leaves_to_its_socket_is_restarted() {
    local script
    script="printf '[Socket]\nListenStream=/run/widget\nRemoveOnStop=yes\n' | sudo tee /etc/systemd/system/widget.socket
        sudo systemctl stop widget.socket widget; $(unit widget 'ExecStart=/usr/bin/sleep 99N'); sudo systemctl start widget.socket"
    try 0 "$(unit widget 'ExecStart=/usr/bin/sleep 991'); sudo systemctl start widget"
    echo "${script//N/2}" >/srv/site/install
    expect 1 lgtmit upgrade "${flags[@]}" widget
    expect 0 lgtmit uninstall --yes widget

    try 0 "${script//N/1}"
    next "${script//N/2}"
    is "$(sleepers)" ''
    systemctl start widget
    next "${script//N/3}"
    is "$(sleepers) $(systemctl is-active widget.socket)" '993 active'
    expect 0 lgtmit rollback --yes widget
    is "$(sleepers)" 992
    expect 0 lgtmit uninstall --yes widget
}

a_users_unit_from_a_system_folder_leaves_no_folder_in_home() {
    printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nWantedBy=default.target\n' >/usr/lib/systemd/user/mine.service
    loginctl enable-linger user
    systemctl start user@1000
    try 0 'systemctl --user enable mine'
    expect 0 systemctl --user is-enabled mine
    expect 0 lgtmit uninstall --yes widget
    is "$(find /home/user -name systemd)" ''
    loginctl disable-linger user
    rm /usr/lib/systemd/user/mine.service
}

links() { find /etc/systemd/system -type l \( -lname '*/widget.*' -o -lname '*/mine.*' \) -printf '%P\n' | sort | xargs; }

just_the_links_that_enabling_made_are_taken_back() {
    local script="printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nLINES\n' | sudo tee /etc/systemd/system/widget.service
        sudo systemctl enable widget"
    printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nWantedBy=a.target\n' >/etc/systemd/system/mine.service
    try 0 "${script/LINES/Also=mine.service}"
    expect 0 lgtmit verify widget
    is "$(links)" a.target.wants/mine.service
    expect 0 lgtmit uninstall --yes widget
    is "$(links)" ''

    systemctl --quiet enable mine
    try 0 "${script/LINES/Also=mine.service\\nWantedBy=b.target}"
    next "${script/LINES/WantedBy=b.target\\nAlias=gadget.service}"
    is "$(links)" 'a.target.wants/mine.service b.target.wants/widget.service gadget.service'
    expect 0 lgtmit rollback --yes widget
    is "$(links)" 'a.target.wants/mine.service b.target.wants/widget.service'
    systemctl --quiet disable widget
    systemctl --quiet enable mine
    echo "${script/LINES/WantedBy=c.target}" >/srv/site/install
    expect 0 lgtmit upgrade "${flags[@]}" widget
    expect 0 lgtmit uninstall --yes widget
    is "$(links)" a.target.wants/mine.service

    try 2 'sudo systemctl enable mine; sudo systemctl start absent'
    is "$(links)" a.target.wants/mine.service
    systemctl --quiet disable mine
    rm /etc/systemd/system/mine.service
}

an_instance_and_a_unit_that_the_script_only_wrote_end_with_their_files() {
    try 0 "$(unit widget@ 'ExecStart=/usr/bin/sleep 99%%i'); $(unit widget 'ExecStart=/usr/bin/sleep 993'); $(unit gadget ExecStart=/usr/bin/false)"
    systemctl start widget@1 widget@2 widget gadget
    expect 0 lgtmit uninstall --yes widget
    is "$(sleepers)$(systemctl list-units --no-legend gadget.service)" ''
}

a_unit_that_was_stopped_for_an_uninstall_that_is_cut_short_runs_again() {
    try 0 "$(unit widget 'ExecStart=/usr/bin/sleep 991\nExecStop=/usr/bin/sleep 1')"
    systemctl start widget
    cut_short '[ "$(systemctl is-active widget)" = deactivating ]' uninstall --yes widget
    expect 0 lgtmit list
    is "$(sleepers)" 991
    expect 0 lgtmit uninstall --yes widget
}

an_undone_install_keeps_an_account_with_its_data_and_begins_no_further_step() {
    echo "sudo useradd -r widget; sudo install -d -o widget /opt/widget/data
        $(unit widget 'Type=oneshot\nUser=widget\nExecStart=/usr/bin/touch /opt/widget/data/db\nExecStart=/usr/bin/sleep 1')
        $(unit gadget 'Type=oneshot\nExecStart=/usr/bin/touch /opt/late'); sudo systemctl start widget gadget" >/srv/site/install
    cut_short '[ -e /opt/widget/data/db ]' install "${flags[@]}" --name widget "$site/install"
    expect 0 lgtmit list
    says '/opt/widget: it has changed' 'the service account widget'
    is "$(stat -c %U /opt/widget/data/db)" widget
    rm -r /opt/widget
    userdel widget
}

what_needs_a_restarted_socket_runs_on() {
    printf '[Socket]\nListenStream=/run/mine\n' >/etc/systemd/system/mine.socket
    printf '[Unit]\nRequires=mine.socket\n[Service]\nExecStart=/usr/bin/sleep 991\n' >/etc/systemd/system/mine.service
    printf '[Unit]\nRequires=mine.service\n[Service]\nExecStart=/usr/bin/sleep 992\n' >/etc/systemd/system/app.service
    systemctl start app
    try 0 'sudo systemctl restart mine.socket'
    timeout 20 sh -c 'until systemctl -q is-active app; do sleep 0.1; done'
    expect 0 lgtmit uninstall --yes widget
    systemctl stop mine.socket
    rm /etc/systemd/system/{mine.socket,mine.service,app.service}
}

links_go_with_the_last_install_and_come_back_as_they_were() {
    local first more="sudo mkdir /etc/systemd/system/mine.service.d
        printf '[Install]\nWantedBy=b.target\n' | sudo tee /etc/systemd/system/mine.service.d/a.conf; sudo systemctl enable mine"
    local script="printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nLINES\n' | sudo tee /etc/systemd/system/widget.service
        sudo systemctl enable widget"
    printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nWantedBy=a.target\n' >/etc/systemd/system/mine.service
    for first in 'widget gadget' 'gadget widget'; do
        try 0 'sudo systemctl enable mine'
        beside "$more"
        expect 0 lgtmit uninstall --yes "${first% *}"
        is "$(systemctl is-enabled mine)" enabled
        expect 0 lgtmit uninstall --yes "${first#* }"
        is "$(links)" ''
    done

    try 0 "${script/LINES/WantedBy=b.target\\nAlso=mine.service}"
    next "${script/LINES/WantedBy=c.target\\nAlso=mine.service}"
    systemctl --quiet add-wants graphical.target widget
    next 'sudo rm /etc/systemd/system/widget.service'
    is "$(links)" graphical.target.wants/widget.service
    expect 0 lgtmit rollback --yes widget
    rm /etc/systemd/system/graphical.target.wants/widget.service
    expect 0 lgtmit rollback --yes widget
    is "$(links)" 'a.target.wants/mine.service b.target.wants/widget.service'
    systemctl --quiet disable mine
    next "${script/LINES/WantedBy=b.target\\nAlso=mine.service\\n}"
    is "$(links)" b.target.wants/widget.service
    systemctl --quiet add-wants graphical.target widget
    expect 0 lgtmit uninstall --yes widget
    is "$(links)" ''
    rm /etc/systemd/system/mine.service
}

the_users_links_and_mask_outlast_an_installs_copy_of_a_unit() {
    printf '[Service]\nExecStart=/usr/bin/true\n' >/usr/lib/systemd/system/mine.service
    systemctl --quiet add-wants graphical.target mine
    try 0 "$(unit mine ExecStart=/usr/bin/true); sudo systemctl enable mine"
    next 'sudo rm /etc/systemd/system/mine.service'
    is "$(links)" graphical.target.wants/mine.service
    expect 0 lgtmit uninstall --yes widget
    is "$(links)" graphical.target.wants/mine.service
    systemctl --quiet disable mine
    rm /usr/lib/systemd/system/mine.service

    try 0 "printf '[Service]\nExecStart=/usr/bin/true\n[Install]\nWantedBy=a.target\n' |
        sudo tee /usr/lib/systemd/system/widget.service; sudo systemctl enable widget"
    systemctl --quiet mask widget
    next 'sudo rm /usr/lib/systemd/system/widget.service'
    expect 0 lgtmit uninstall --yes widget
    is "$(readlink /etc/systemd/system/widget.service)" /dev/null
    systemctl --quiet unmask widget
}
