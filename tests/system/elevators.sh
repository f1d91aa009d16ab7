# shellcheck shell=bash disable=SC2016,SC2034,SC2154,SC2329 # quoted text is for the shell that gets it; the helpers share the variables, and call check
# Tests of root's half through sudo, sudo-rs and doas, each as the one that lgtmit finds.

slow='useradd -r widget; touch /opt/widget
    printf "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/sleep 2\n" >/etc/systemd/system/slow.service
    systemctl start slow'
is_starting='[ "$(systemctl is-active slow)" = activating ]'

leftovers() { find /home /opt /etc/systemd -name mine -o -name widget -o -name slow.service; grep ^widget: /etc/passwd; }

roots_steps_come_and_go_through_each_program() {
    check() {
        try 0 "touch ~/mine; $sudo useradd -r widget; $sudo install -d -o widget /opt/widget; $sudo dnf install -y widget-tools"
        is "$(stat -c %U /opt/widget /home/user/mine | xargs) $(installed)" 'widget user widget-tools-2'
        expect 0 lgtmit verify widget
        expect 0 lgtmit uninstall --yes widget
        is "$(leftovers)" ''
        clear_packages
    }
    through_each check
}

a_password_is_asked_for_on_the_terminal() {
    check() {
        local who=asked
        echo "$sudo touch /opt/widget" >/srv/site/install
        typing 0 'prompted 1; echo secret' install "${flags[@]}" --name widget "$site/install"
        lacks secret
        is "$(stat -c %U /opt/widget)" root
        typing 0 'prompted 1; echo secret' uninstall --yes widget
        is "$(leftovers)" ''
    }
    through_each check
}

a_denial_changes_nothing() {
    check() {
        local who
        for who in guest asked; do
            try 2 "touch ~/mine; $sudo touch /opt/widget"
            says "$sudo did not start"
        done
        typing 2 'for n in 1 2 3; do prompted $n; echo wrong; done' install "${flags[@]}" "$site/install"
        says "$sudo did not start"
        typing 2 'prompted 1; printf "\003"' install "${flags[@]}" "$site/install"
        says 'interrupted by SIGINT'
        is "$(leftovers)" ''
    }
    through_each check
}

ctrl_c_in_roots_half_undoes_both() {
    check() {
        echo "touch ~/mine; $sudo sh -c '$slow'" >/srv/site/install
        typing 2 "until $is_starting; do sleep 0.05; done; printf '\\003'" install "${flags[@]}" "$site/install"
        says 'interrupted by SIGINT' 'is now undone'
        is "$(leftovers)" ''
    }
    through_each check
}

a_kill_of_either_half_is_undone() {
    check() {
        echo "touch ~/mine; $sudo sh -c '$slow'" >/srv/site/install
        (until eval "$is_starting"; do sleep 0.05; done; kill -KILL "$(pgrep -f '^/usr/local/bin/lgtmit as-root')") &
        expect 2 lgtmit install "${flags[@]}" "$site/install"
        wait $!
        says "root's half ended"
        is "$(leftovers)" ''

        cut_short "$is_starting" install "${flags[@]}" "$site/install"
        expect 0 lgtmit list
        says 'is now undone'
        is "$(leftovers)" ''
    }
    through_each check
}
