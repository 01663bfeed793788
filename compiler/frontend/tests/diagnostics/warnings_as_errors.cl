// options: -Werror
#warning this build is doubtful
