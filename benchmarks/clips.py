"""Labelled clips for the detector: those that train it, and those that are held out to measure it.

ESC-10 was collected and labelled by Karol J. Piczak (CC BY 3.0). Debian's `apt-get` fetches the rest on
first use, and their labels are model-labelled from the files' names.
"""

from pathlib import Path

import numpy as np
import soxr

import prompts
from sonant.audio import decode

RATE = 48_000

# Sonic Pi's samples, from Freesound (CC0), and Minetest's sounds (CC BY-SA 3.0).
TRAINING_PACKAGES = "sonic-pi-samples", "minetest-data"
TRAINING = {
    "choir": "ambi_choir",
    "whoosh": "ambi_dark_woosh ambi_swoosh perc_swoosh perc_swash",
    "piano": "ambi_piano",
    "cowbell": "drum_cowbell",
    "cymbal": "drum_cymbal_hard drum_cymbal_open drum_splash_hard drum_splash_soft",
    "snare drum": "drum_snare_hard drum_roll sn_dolf",
    "guitar": "guit_e_fifths guit_e_slide guit_em9 guit_harmonics",
    "burp": "misc_burp",
    "crow cawing": "misc_crow",
    "explosion": "misc_cineboom tnt_explode",
    "bell": "perc_bell perc_bell2",
    "door": "perc_door doors_door_close doors_door_open doors_steel_door_close",
    "finger snap": "perc_snap perc_snap2",
    "cash register": "perc_till",
    "tabla": "loop_tabla tabla_tun1 tabla_na_o",
    "record scratch": "vinyl_scratch vinyl_backspin vinyl_rewind",
    "beep": "elec_beep elec_blip",
    "a printer": "loop_3d_printer",
    "glass breaking": "default_break_glass.1 default_break_glass.2 default_break_glass.3",
    "chopping wood": "default_dig_choppy.1 default_dig_choppy.2",
    "splash": "default_water_footstep.1 default_water_footstep.2 default_water_footstep.3",
    "digging in gravel": "default_gravel_dig.1 default_gravel_dug.1 default_gravel_dug.2",
    "metal clanging": "default_dig_metal default_dug_metal.1",
    "hissing": "default_cool_lava.1 default_cool_lava.2 fire_extinguish_flame.1",
}
# Tux Paint's and Scratch's sounds, which train nothing.
OUTSIDE = {
    "cow mooing": "cow cow_white bull",
    "cat meowing": "blackcat Cat Kitten Meow",
    "dog barking": "dog Dog1 Dog2",
    "duck quacking": "duck drake Duck",
    "horse neighing": "horse Horse",
    "sheep bleating": "sheep sheep_lamb ram",
    "bird": "blackbird lark Bird crow seagull cuckoo owl Owl",
    "laughter": "Laugh-female Laugh-male1 Laugh-male2 Laugh-male3",
    "screaming": "Scream-female Scream-male1 Scream-male2",
    "coughing": "Cough-female Cough-male",
    "siren": "firetruck",
    "toilet flushing": "toilet",
    "vacuum cleaner": "vacuum_cleaner",
    "typing": "Typing",
    "footsteps": "Footsteps-1 Footsteps-2",
    "door creaking": "DoorCreak",
    "church bell": "BellToll",
    "frog croaking": "frog",
    "pig grunting": "pig",
    "sawing": "saw",
    "crickets": "Cricket Crickets",
}


def read(path, rate=RATE):
    return np.concatenate(list(decode(path, rate)))


def files(*packages):
    """The sound files of Debian's packages, by name."""
    paths = (path for package in packages for path in sorted(prompts.unpacked(package, package).rglob("*")))
    return {
        path.stem: path
        for path in paths
        if path.suffix in (".ogg", ".wav", ".flac", ".mp3") and path.is_file()
    }


def named(table, *packages):
    found = files(*packages)
    return [
        (label, read(found[name])[: 5 * RATE]) for label, names in table.items() for name in names.split()
    ]


def esc(folder, folds):
    """From a folder of .ogg clips for each label. A clip's name starts with its fold."""
    paths = [path for path in sorted(Path(folder).glob("*/*.ogg")) if path.name[0] in folds]
    return [(path.parent.name.replace("_", " "), read(path)[: 5 * RATE]) for path in paths]


def upsampled(samples):
    return soxr.resample(samples, prompts.SAMPLE_RATE, RATE)


def speech(language, count, least_words, most_words):
    """Asterisk's prompts (CC BY-SA 3.0), evenly chosen."""
    fitting = [
        each for each in prompts.prompts(language, least_words) if len(prompts.words(each.text)) <= most_words
    ]
    return [upsampled(each.samples()) for each in fitting[:: len(fitting) // count][:count]]
