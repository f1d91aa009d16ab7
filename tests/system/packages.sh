# shellcheck shell=bash disable=SC2016,SC2154 # quoted text is for the script's shell; setup.sh has the variables
# Tests of packages, which the jail does not install.

a_package_removes_no_other_and_gets_no_option_of_the_scripts() {
    try 1 'sudo apt-get install -y cron-'
    try 1 'sudo apt-get remove -y cron'
    try 2 "$source; sudo apt-get install -y widget-rival"
    says 'remove is disabled'
    try 0 "$source; sudo X=1 apt-get -o DPkg::Pre-Invoke::='touch /opt/hook' install -y widget-tools"
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

a_package_file_has_its_scripts_checked() {
    local fetch="cd /tmp; curl -fsSO $site/apt/NAME.deb; sudo dpkg -i NAME.deb; rm NAME.deb"
    try 1 "${fetch//NAME/widget-key}"
    says ssh-access
    try 0 "${fetch//NAME/widget-tools}"
    is "$(widget-tool)" tool
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

package_files_of_one_name_or_that_need_each_other_are_all_installed() {
    try 2 "cd /tmp; curl -fsS $site/apt/widget-a.deb -o a.deb; sudo dpkg -i a.deb"
    says 'nothing was changed'
    try 0 "cd /tmp; for p in a b; do curl -fsS $site/apt/widget-\$p.deb -o p.deb; sudo dpkg -i p.deb; done"
    is "$(grep -c 'dpkg -i:' /tmp/said)" 0
    is "$(dpkg-query --show --showformat='${db:Status-Status} ' widget-a widget-b)" 'installed installed '
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-a widget-b >/dev/null
    : >/tmp/order
    try 0 "cd /tmp; for p in z c; do curl -fsSO $site/apt/widget-\$p.deb; sudo dpkg -i widget-\$p.deb; done"
    is "$(xargs </tmp/order)" 'z c'
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-z widget-c &>/dev/null
}

a_package_file_is_not_passed_over_for_a_newer_one_of_the_index() {
    local files
    serve_empty widget-front 'Depends: widget-conf'
    for files in 'a.deb b.deb' 'b.deb a.deb'; do
        try 0 "$source; cd /tmp; curl -fsS $site/widget-front.deb -o a.deb; curl -fsS $site/apt/widget-conf_1.deb -o b.deb
            sudo dpkg -i $files"
        is "$(dpkg-query --show --showformat='${Version} ' widget-front widget-conf)" '1 1 '
        expect 0 lgtmit uninstall --yes widget
        says 'Kept: a.deb' 'Kept: b.deb'
        dpkg --purge widget-front widget-conf >/dev/null
    done
}

what_a_script_does_to_a_new_packages_files_is_refused_or_named() {
    local conf="$source; sudo apt-get install -y widget-conf"
    try 1 "$conf; sudo mkdir -p /etc/widget; echo port=9 | sudo tee -a /etc/widget/conf"
    says 'adds to /etc/widget/conf'
    try 1 "$conf; sudo systemctl disable --now widget"
    says 'turns off widget.service'
    try 0 "$conf; sudo systemctl stop gadget; sudo rm -f /etc/widget/site; sudo sed -i s/on/off/ /etc/widget/conf || :
        echo '#' | sudo tee -a /etc/apt/sources.list.d/more.list; echo mine | sudo tee /usr/bin/widget-tool"
    says 'widget-conf: the script ran without' '/etc/widget/site: if a package' '/etc/widget/conf: if a package' \
        'gadget.service: if a package' 'Note: /usr/bin/widget-tool: a package'
    dpkg --purge widget-conf >/dev/null
    expect 0 lgtmit uninstall --yes widget
}

the_settings_of_a_package_stay_with_it() {
    local script="$source; sudo apt-get install -y widget-conf=N; sudo mkdir -p /etc/widget; echo mineN | sudo tee /etc/widget/conf"
    try 0 "${script//N/1}"
    says 'in place of the settings of the package widget-conf'
    expect 0 lgtmit upgrade "${flags[@]}" widget
    says 'up to date' 'packages were not looked at'
    next "${script//N/2}"
    expect 0 lgtmit rollback --yes widget
    says 'Kept: widget-conf=2: packages stay'
    is "$(cat /etc/widget/conf)" mine1
    next "${script//N/2}"
    expect 0 lgtmit uninstall --yes widget
    says 'the package widget-conf needs it'
    is "$(cat /etc/widget/conf)" mine2
    dpkg --purge widget-conf &>/dev/null
    expect 0 lgtmit uninstall --yes widget
}

a_rehearsal_installs_no_package() {
    try 0 "touch ~/widget; cd /tmp; curl -fsSO $site/apt/widget-tools.deb; sudo dpkg --dry-run -i widget-tools.deb
        sudo apt-get install --recon ./widget-tools.deb; sudo apt-get -o APT::Get::Simulate=true install ./widget-tools.deb"
    expect 1 dpkg-query --show widget-tools
    expect 0 lgtmit uninstall --yes widget
    try 1 'sudo apt-get -o APT::Get::Download-Only=1 install cron'
    says 'no step'
    try 0 "$source; apt-get -s install widget-tools; dpkg -s widget-tools || sudo apt-get install -y widget-tools"
    is "$(widget-tool)" tool
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

a_package_whose_script_fails_is_called_half_configured() {
    try 3 "$source; sudo apt-get install -y widget-broken"
    says 'Kept: widget-broken (half-configured)'
    dpkg --purge widget-broken >/dev/null
}

a_made_up_answer_and_a_dropped_option_are_named() {
    try 0 'dpkg -s libc6 >~/widget || dpkg -l'
    says 'dpkg -s libc6, and 1 more: the jail made up'
    expect 0 lgtmit uninstall --yes widget
    try 1 'sudo apt-get install -y "cron=$(apt-cache madison cron | cut -d" " -f3)"'
    says 'which the jail made up'
    try 0 "$source; sudo SERVER=a DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-upgrade widget-tools"
    says 'apt-get --no-upgrade: the step' 'SERVER=… apt-get: the step'
    is "$(grep -c 'the step that installs' /tmp/said)" 2
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

an_index_that_cannot_be_fetched_is_named() {
    local unsigned="echo 'deb $site/apt ./' | sudo tee /etc/apt/sources.list.d/widget.list; sudo apt-get update"
    rm -f /var/lib/apt/lists/127.0.0.1*
    try 2 "$unsigned; sudo apt-get install -y widget-b"
    says 'no package named' 'not signed'
    try 0 "$unsigned"
    says 'Note: the step to refresh' 'not signed'
    expect 0 lgtmit uninstall --yes widget
}

a_scripts_own_files_and_units_are_not_taken_for_a_packages() {
    try 0 "$source; sudo apt-get install -y widget-tools; sudo systemctl stop widget; $(unit widget ExecStart=/usr/bin/true)
        sudo touch /etc/widget.off /etc/widget.env; echo a | sudo tee /etc/widget.env; echo a | sudo tee -a /etc/gadget.conf"
    is "$(grep -c 'if a package' /tmp/said)" 0
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

a_folder_that_the_machine_has_is_no_new_packages() {
    local script="$source; sudo apt-get install -y widget-tools; sudo mkdir -p /etc/widget; echo a | sudo tee -a /etc/widget/key"
    try 0 'sudo mkdir /etc/widget; sudo touch /etc/widget/env'
    echo "$script" >/srv/site/install
    expect 1 lgtmit upgrade "${flags[@]}" widget
    grep -q 'adds to /etc/widget/key' /tmp/said
    expect 0 lgtmit uninstall --yes widget
    mkdir /etc/widget
    try 1 "$script"
    touch /etc/widget/mine
    try 0 "$script"
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
    rm -r /etc/widget
}

a_new_prerequisite_does_not_take_the_place_of_an_installs_files() {
    local needs
    try 0 'sudo touch /opt/widget'
    for needs in curl gadget-tools; do
        next "[ ! -e /opt/widget ] || exit 0; sudo apt-get install -y $needs"
        is "$(ls /opt)" widget
    done
    next "[ ! -e /opt/widget ] || exit 0; $source; sudo apt-get install -y widget-tools"
    is "$(widget-tool)$(ls /opt)" tool
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

a_package_may_take_the_place_of_an_installs_files() {
    try 0 'sudo touch /opt/widget'
    next "[ ! -e /opt/widget ] || exit 0; cd /tmp; curl -fsSO $site/apt/widget-tools.deb; sudo dpkg -i widget-tools.deb"
    is "$(widget-tool)$(ls /opt)" tool
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

a_script_that_finds_its_package_does_not_remove_its_install() {
    try 0 "! command -v widget-tool || exit 0; $source; sudo apt-get install -y widget-tools"
    echo : >>/srv/site/install
    expect 0 lgtmit upgrade "${flags[@]}" widget
    says 'up to date'
    is "$(ls /etc/apt/sources.list.d/widget*)" /etc/apt/sources.list.d/widget.list
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}

no_package_is_installed_while_one_is_half_unpacked() {
    dpkg --install /srv/site/apt/widget-tools.deb >/dev/null
    sed -i '/^Package: widget-tools$/{n;s/.*/Status: install reinstreq half-installed/}' /var/lib/dpkg/status
    try 2 "$source; sudo apt-get install -y widget-tools"
    says 'dpkg has widget-tools half installed' 'dpkg --remove --force-remove-reinstreq widget-tools'
    serve_empty widget-user 'Depends: widget-tools'
    try 2 "$source; cd /tmp; curl -fsSO $site/widget-user.deb; sudo dpkg -i widget-user.deb"
    says 'dpkg has widget-tools half installed'
    dpkg --remove --force-remove-reinstreq widget-tools &>/dev/null
    try 0 "$source; sudo apt-get install -y widget-tools"
    is "$(widget-tool)" tool
    expect 0 lgtmit uninstall --yes widget
    dpkg --purge widget-tools >/dev/null
}
