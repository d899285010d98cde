# os.name by the distribution's ID, where it is not that ID capitalized.
os_name:
  rhel: RedHat
  redhat: RedHat
  centos: CentOS
  almalinux: AlmaLinux
  ol: OracleLinux
  amzn: Amazon
  cloudlinux: CloudLinux
  virtuozzo: VirtuozzoLinux
  sles: SLES
  sles_sap: SLES
  sled: SLED
  suse: SuSE
  arch: Archlinux
  archarm: Archlinux
  manjaro: ManjaroLinux
  openwrt: OpenWrt
  nixos: NixOS
  photon: PhotonOS

# os.family by the ID of the distribution or of a relative.
os_family:
  debian: Debian
  ubuntu: Debian
  devuan: Debian
  rhel: RedHat
  redhat: RedHat
  fedora: RedHat
  centos: RedHat
  amzn: RedHat
  amazon: RedHat
  scientific: RedHat
  suse: Suse
  opensuse: Suse
  sles: Suse
  sled: Suse
  arch: Archlinux
  archlinux: Archlinux
  gentoo: Gentoo
  alpine: Alpine
  openwrt: OpenWrt

# The file that the explorer os_version prints whole, by cdist's name for the system.
version_file:
  amazon: /etc/system-release
  archlinux: /etc/arch-release
  alpine: /etc/alpine-release
  fedora: /etc/fedora-release
  gentoo: /etc/gentoo-release
  owl: /etc/owl-release
  redhat: /etc/redhat-release
  centos: /etc/redhat-release
  mitel: /etc/redhat-release
  scientific: /etc/redhat-release
  openwrt: /etc/openwrt_version
  slackware: /etc/slackware-version

# cdist's name for a hypervisor that the system reports under another.
reported_hypervisor:
  amazon: aws
  bochs: kvm
  microsoft: hyperv
  hv: hyperv
  hyper-v: hyperv
  oracle: virtualbox
  vbox: virtualbox
  xenhvm: xen-hvm
  xenpv: xen-pv
  xenpvh: xen-pv
  xenpvhvm: xen-pv

# The hypervisor by the start of the firmware's product or vendor. The first match counts.
firmware_hypervisor:
  BHYVE: bhyve
  Google Compute Engine: gce
  RHEV: rhev
  KVM: kvm
  Bochs: kvm
  Parallels: parallels
  VirtualBox: virtualbox
  innotek: virtualbox
  VMware: vmware
  Alibaba Cloud ECS: alibaba-ecs
  Alibaba: alibaba
  Amazon EC2: aws-ec2
  SmartDC HVM: kvm-smartdc_hvm
  Virtual Machine: hyperv
  AHV: nutanix_ahv
  oVirt: ovirt
  QEMU: qemu
  VMM: openbsd_vmm

# The fact virtual by cdist's name for the hypervisor, where Facter has another.
facter_hypervisor:
  qemu: kvm
  aws: kvm
  aws-ec2: kvm
  alibaba: kvm
  alibaba-ecs: kvm
  nutanix_ahv: kvm
  kvm-spapr: kvm
  kvm-s390: kvm
  kvm-smartdc_hvm: kvm
  xen: xenu
  xen-pv: xenu
  xen-hvm: xenhvm
  openbsd_vmm: vmm
  zvm: zlinux
  other: virtual

# The flat names that older hiera.yaml files still interpolate.
legacy_facts:
  architecture: os.architecture
  domain: networking.domain
  fqdn: networking.fqdn
  ipaddress: networking.ip
  operatingsystem: os.name
  osfamily: os.family
  operatingsystemmajrelease: os.release.major
  operatingsystemrelease: os.release.full
