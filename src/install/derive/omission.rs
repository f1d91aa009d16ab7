//! What a plan leaves out, and the words for that.

/// Something that the script did, that the plan leaves out, and that the user must be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Omission {
    /// A socket or a FIFO.
    SpecialFile,
    /// It wrote the file anew. Its added lines are in the plan, but no edit of lines that it did not see.
    UnseenLines,
    /// It read this file's placeholder.
    Consulted,
    /// It listed this folder, whose entries it did not all see.
    Listed,
    /// It changed the mode or owner of this folder's entries, which it did not see.
    UnseenEntries,
    /// It changed a mode or an owner in what it moved or copied.
    ImagesAccess,
    /// It took from the user the access that undoing its other steps needs.
    Lock,
    /// Something that the user can make would have had an owner or a group that the user cannot give it.
    Owner,
    /// It replaced this link with an edited copy. The link stays, and its target gets the lines.
    LinkKept,
    /// It named a system file by the jail's own path to it, and has the usual one now.
    Respelled,
    /// It asked for the host name, and this holds the jail's.
    HostName,
    /// The user manages this start-up file.
    StartUp,
    /// The user has changed it since the earlier version, or made it.
    UsersOwn,
    /// The user cannot read it, and so cannot tell whether it has changed since the earlier version.
    Unreadable,
    /// It ran without this file of the earlier version, which has changed or cannot be read.
    Withheld,
    /// It removed or moved this folder of the earlier version, and did not see what was added there.
    Stranded,
    /// It copied a file of the user's over what the earlier version left.
    Recopied,
    /// Its folder's default access list withholds some of its mode, or of one inside it.
    DefaultList,
    /// It wrote into a file that has an access list or hard links.
    NewFile,
    /// It gave another owner or mode to a folder that the machine has, and that it did not see.
    FoldersAccess,
    /// It moved this, in a layered folder, and some of it has an owner that the jail cannot see.
    MovedOwners,
    /// It removed this link, whose target the jail could not show.
    SeemedToDangle,
    /// It would have deleted this, what this cache holds or what this pattern finds, but the jail lacked it.
    Undeleted,
    /// It would have changed or copied this, or what this pattern finds, but the jail lacked it.
    Unfound,
    /// It went by the times of what the user has here, which all seemed new.
    Undated,
    /// It left something in this temporary folder, to which the user had pointed it.
    Temporary,
    /// It asked for these packages, which the machine lacks, and went on without them.
    Package,
    /// After that it would have changed, copied or deleted this, which nobody had.
    Unpacked,
    /// After that it stopped or disabled this unit, which nobody had.
    Unstopped,
    /// It asked this about packages.
    Query,
    /// It gave this option or variable to a package manager.
    Option,
    Refresh,
}

impl Omission {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::SpecialFile => "a socket or a FIFO is never made",
            Self::UnseenLines => {
                "it gets the added lines, but no edit of those that it has, which the script did not see. --reveal shows them"
            }
            Self::Consulted => {
                "the script read a placeholder in its place, and may have chosen otherwise. --reveal shows it"
            }
            Self::Listed => {
                "the script listed this folder, and did not see all that you have there. --reveal shows it more"
            }
            Self::UnseenEntries => "what it holds already keeps its modes and owners",
            Self::ImagesAccess => {
                "it keeps the modes and owners of its original, though the script changed them"
            }
            Self::Lock => "you keep your access to it, which uninstalling needs",
            Self::Owner => {
                "it stays yours, and in a group of yours, though a real run would leave it otherwise"
            }
            Self::LinkKept => "it stays a link, and its target gets the lines",
            Self::Respelled => "a path of the jail's in it was changed to the machine's",
            Self::HostName => {
                "it holds the word that is the jail's host name, perhaps in place of yours"
            }
            Self::StartUp => "left alone, as you asked",
            Self::Refresh => "it is not run, as it could start a program that the plan adds",
            Self::Package => {
                "the script ran without the files, programs and accounts that come with this"
            }
            Self::Unpacked => {
                "if a package brings it, it is not changed, copied or deleted, as the script meant to"
            }
            Self::Unstopped => {
                "if a package brings it, it is not turned off, as the script meant to"
            }
            Self::Query => {
                "the jail made up the answer, and any version in it. The script may have gone by that"
            }
            Self::Option => "the step that installs the packages lacks this",
            Self::Unreadable => {
                "it stays, as you cannot read it and it may have changed. --force replaces it"
            }
            Self::Withheld => {
                "the script ran without it, as it has changed or you cannot read it. --reveal shows a changed one"
            }
            Self::Stranded => {
                "the new version lacks this folder. What was added there stays, and is not moved"
            }
            Self::Recopied => "it stays as it is, though the script copied a file of yours over it",
            Self::DefaultList => "it gets no permission that its folder's access list withholds",
            Self::NewFile => "it is a new file, without the old one's access list or hard links",
            Self::FoldersAccess => "it is there already, and keeps its mode and owner",
            Self::MovedOwners => {
                "under its new name, it loses the owners and groups that it has now"
            }
            Self::SeemedToDangle => {
                "it is removed, though the script could not see where it leads, and may have thought it broken"
            }
            Self::Undeleted => {
                "what you have there stays, as the script that deletes it did not see it"
            }
            Self::Unfound => {
                "what you have there is neither changed nor copied, as the script did not see it"
            }
            Self::Undated => {
                "what you have there seemed new to the script, which may so have skipped its update. --reveal shows its age"
            }
            Self::Temporary => {
                "what the script left in this temporary folder is dropped. To keep that, use a folder inside it"
            }
            Self::UsersOwn => "it stays, as you changed or made it. --force replaces a changed one",
        }
    }
}
