# shellcheck shell=bash disable=SC2016 # quoted text is for the script's shell
# Tests in a system folder, whose entries the jail has as links.

an_archive_and_a_copy_merge_into_the_machines_folders() {
    local made='mkdir -p usr/share/widget/d/e; chmod 775 usr/share/widget/d; echo n | tee usr/share/widget/{a,d/n,d/e/n}'
    as_if_plain "$made; tar -cf a.tar --owner 0 --group 0 usr; sudo tar -C / -xf a.tar"
    as_if_plain "$made; tar -C usr -cf a.tar --owner 0 --group 0 share; sudo tar -C /usr -xf a.tar"
    as_if_plain "$made; sudo cp -r usr/share/* /usr/share/"
}

a_backup_of_a_system_file_has_its_content() {
    as_if_plain 'sudo mv $w/a $w/a.real; echo new | sudo tee $w/a'
    as_if_plain 'sudo mv $w/d $w/old; sudo mv $w/l $w/l2'
    as_if_plain 'sudo cp -a $w/a $w/a.bak; sudo cp -a $w/d $w/d.bak; echo new | sudo tee $w/a $w/d/b'
    as_if_plain 'echo new >n; sudo install -b n $w/a; sudo ln $w/d/b $w/hard'
    as_if_plain 'sudo mv $w/d .; sudo mv d $w/empty'
    as_if_plain 'cp -a $w/a .; sudo rm $w/a; sudo install a $w/back'
}

a_system_entry_has_its_own_type() {
    as_if_plain 'cd $w; for f in a d l k; do [ ! -L $f ] || sudo rm $f; done'
    as_if_plain '! sudo rm -f $w/d; ! sudo rmdir $w/d; sudo rmdir $w/empty; sudo ln -sfn /opt $w/d'
    as_if_plain 'sudo find $w -type f ! -name b -delete'
    as_if_plain 'cd $w/d; find . -type l -name "[bm]" | xargs sudo rm; grep -rl c . | sudo tee $w/n'
    as_if_plain 'sudo find $w -xtype l -delete; sudo rm $w/p' 'ln -s /etc/issue n; ln -s /etc/absent o; ln -s /var/lib/dpkg p'
    as_if_plain 'sudo find $w -xtype l -delete; sudo rm -f $w/p' 'ln -sfn /etc/issue /run/widget; ln -s /run/widget n; ln -s /sys/kernel p'
    as_if_plain 'for f in $w/*; do [ -e $f ] || sudo ln -sf a $f; done' 'ln -s /var/lib/dpkg/status p; ln -s absent o'
    as_if_plain 'for f in $w/d/*; do [ -e $f ] || sudo rm -r $w/d; done; sudo touch $w/n' 'ln -s /var/lib/dpkg/status d/p'
    as_if_plain 'find $w -type f | sort | sudo tee $w/n; du -s $w' 'mkdir -p d/1/2/3/4/5/6/7; touch d/1/2/3/4/5/6/7/f'
    as_if_plain 'sudo rm -rf $w/d/'
    as_if_plain 'sudo python3 -c "import shutil; shutil.copytree(\"$w/d\", \"$w/n\", True); shutil.rmtree(\"$w/d\")"'
    as_if_plain 'sudo find $w -type f -exec chmod 600 {} +; sudo chown -h daemon $w/d/b; sudo chmod -R a+r $w'
    as_if_plain 'sudo readlink -f $w/l $w/k/b | sudo tee $w/n; cd $w; readlink l | sudo tee -a n'
}

a_write_reaches_a_system_folder_by_any_way() {
    as_if_plain 'cd $w/d; echo x | sudo tee new; cat new; echo y | sudo tee -a m'
    as_if_plain 'echo x | sudo tee $w/a; sudo cp $w/l $w/n'
    as_if_plain 'echo x >n; sudo cp n $w/big' 'truncate -s 65M big'
    as_if_plain 'sudo mkdir -m 555 $w/n; seq 400 | sudo xargs -P4 -I{} touch $w/n/{}'
}

a_change_that_only_the_jail_denies_root_gives_no_plan() {
    try 1 'touch ~/widget; sudo touch /usr/lib/widget || true'
    says '/usr/lib/widget: the jail could not change it'
    as_if_plain 'sudo mv /usr/lib/widget /usr/lib/old || true; sudo rmdir /usr/lib/systemd || true; sudo touch $w/n'
}

what_the_jail_cannot_read_is_named_and_is_never_emptied() {
    as_if_plain 'sudo find $w -name b -delete; sudo chown -R root: $w; sudo chown -h daemon $w/a' 'chmod 700 d/e; chmod 600 a'
    as_if_plain 'sudo rm -rf $w/d' 'chmod 700 d/e'
    share 'chmod 700 d; chown daemon d'
    who=root try 2 'cd /tmp; mkdir d; tar -c d | tar -C /usr/share/widget -x'
    says 'no plan. Not seen: what /usr/share/widget/d holds'
    try 1 'sudo rm -f /usr/share/widget/d || true'
    try 0 'sudo find /usr/share/widget; touch ~/widget'
    says '/usr/share/widget/d holds'
    expect 0 lgtmit uninstall --yes widget
    share 'chown daemon d/b'
    try 0 'sudo mv /usr/share/widget/d /usr/share/widget/old'
    says 'loses the owners'
    expect 0 lgtmit uninstall --yes widget
    rm -r /usr/share/widget
}

a_link_of_the_machines_is_the_machines() {
    share
    ln -s true /usr/local/bin/widget-a
    ln -s true /usr/local/bin/widget-b
    (sleep 2; ln -sfn false /usr/local/bin/widget-a; rm /usr/local/bin/widget-b) &
    try 0 'echo 1 | sudo tee /usr/share/widget/l; sleep 4'
    wait $!
    is "$(readlink /usr/local/bin/widget-?)" false
    next 'echo 2 | sudo tee /usr/share/widget/l'
    is "$(cat /usr/share/widget/a)" 2
    expect 0 lgtmit uninstall --yes widget
    rm -r /usr/share/widget /usr/local/bin/widget-a
}

a_walk_through_home_reads_no_key() {
    as_if_plain 'sudo find /home -name widget.old; find ~/.ssh ~ -name widget.old || true; sudo touch $w/n'
}

a_system_folder_of_the_users_needs_no_sudo() {
    as_if_plain 'mkdir -p widget/d/e; echo n >widget/d/e/n; tar -cf a.tar widget/d/e
        tar -C /usr/share -xf a.tar; mv /usr/share/widget/a /usr/share/widget/old' 'chown -R user: .'
    as_if_plain 'echo n >$w/a || touch $w/n' 'chown -R user: .; chmod 555 a'
    as_if_plain 'echo n >n; cp n $w/empty/ || sudo false; rm -r $w/d' 'chown -R user: .'
}

a_system_folder_that_is_only_read_stays_as_it_is() {
    local many='mkdir -p d/{1..60}/x; touch d/{1..60}/x/{1..30}; touch -d 2020-01-01 d d/e'
    as_if_plain 'sudo tar -C $w -cf a.tar .; tar -tf a.tar | sort | sudo tee $w/n' "$many"
    as_if_plain 'tar cf a.tar -C $w d; find $w/ -type d -mtime +30 | sort | sudo tee $w/n' "$many"
    as_if_plain 'ls -lR $w & for n in {1..20000}; do [ -f $w/d/1/x/9 ] || exit; done; wait; sudo touch $w/n' "$many"
}
