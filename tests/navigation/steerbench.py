"""A small scene in SteerBench's format."""

XML = """<?xml version="1.0" encoding="UTF-8"?>
<SteerBenchTestCase xmlns="http://www.magix.ucla.edu/steerbench">
<header><worldBounds><xmin>-9</xmin><xmax>9</xmax><zmin>-8</zmin><zmax>8</zmax></worldBounds></header>
<obstacle><xmin>1</xmin><xmax>2</xmax><ymin>0</ymin><ymax>1</ymax><zmin>3</zmin><zmax>4</zmax></obstacle>
<agentRegion><numAgents>3</numAgents>
<regionBounds><xmin>-6</xmin><xmax>-2</xmax><zmin>0</zmin><zmax>4</zmax></regionBounds>
<initialConditions><direction><random>true</random></direction></initialConditions>
<goalSequence><seekStaticTarget><targetLocation><random>true</random></targetLocation>
<desiredSpeed>1.1</desiredSpeed></seekStaticTarget></goalSequence></agentRegion>
<agent><initialConditions><position><x>5</x><y>0</y><z>6</z></position>
<direction><x>0</x><y>0</y><z>-1</z></direction></initialConditions>
<goalSequence><seekStaticTarget><targetLocation><x>7</x><y>0</y><z>-7</z></targetLocation>
<desiredSpeed>0.9</desiredSpeed></seekStaticTarget></goalSequence></agent>
</SteerBenchTestCase>
"""
