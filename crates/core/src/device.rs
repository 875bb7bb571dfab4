//! Where an array's memory lives.

use std::fmt;
use std::str::FromStr;

use crate::{Error, bail};

/// Where an array's memory lives and its operations run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// Main memory and the CPU's cores.
    #[default]
    Cpu,
}

impl Device {
    /// The devices that this machine offers.
    #[doc(alias = "devices", alias = "getAffinityManager")]
    pub fn available() -> Vec<Device> {
        vec![Self::Cpu]
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.pad("cpu"),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "cpu" => Ok(Self::Cpu),
            _ => bail!(Value, "device", "there is no device {name:?}"; "use \"cpu\""),
        }
    }
}
