user::shell: /bin/bash
